const PATHS = {
  previous: "m15 6-6 6 6 6",
  next: "m9 6 6 6-6 6",
  open: "M7 17 17 7M8 7h9v9",
  done: "m5 12.5 4.5 4.5L19 7.5",
};

/** @param {{name: keyof typeof PATHS}} props */
export const Glyph = ({ name }) => (
  <svg className={`aivax-icon aivax-glyph-${name}`} viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
