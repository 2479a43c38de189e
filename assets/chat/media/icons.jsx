const OUTLINES = {
  again: "M19.5 13A7.5 7.5 0 1 1 18 7.5L20 10m0-5v5h-5",
  alert: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 5v4.5m0 3.5v.1",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5m4-5v5",
  close: "m6 6 12 12M18 6 6 18",
  file: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zm0 0v5h5M9 13h6m-6 4h4",
  send: "M12 19V5m-6 6 6-6 6 6",
  sound: "M4 10v4m4-7v10m4-13v16m4-12v8m4-5v2",
};

/** @param {{name: keyof typeof OUTLINES}} props */
export const Icon = ({ name }) => (
  <svg className="aivax-icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={OUTLINES[name]} />
  </svg>
);

/** @param {{name: keyof typeof OUTLINES, label: string} & import("react").ComponentProps<"button">} props */
export const IconButton = ({ name, label, ...props }) => (
  <button type="button" className="aivax-icon-button" title={label} aria-label={label} {...props}>
    <Icon name={name} />
  </button>
);
