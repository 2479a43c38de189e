// The inputs of a draft, each bound to a dotted path. Inside Rows, paths are relative to the row.
import { createContext, useContext, useId } from "react";
import { DraftContext, isWithin, valueAt } from "./draft.jsx";

const RowPrefix = createContext("");

/** @type {Record<string, (props: any) => import("react").ReactNode>} */
const CONTROLS = {
  text: ({ input }) => <input type="text" autoComplete="off" {...input} />,
  area: ({ input }) => <textarea {...input} />,
  secret: ({ input }) => (
    <input type="password" autoComplete="new-password" onFocus={(event) => event.target.select()} {...input} />
  ),
  toggle: ({ input: { value, ...input }, change }) => (
    <input {...input} type="checkbox" role="switch" checked={!!value} onChange={() => change(!value)} />
  ),
  color: ({ input }) => (
    <div className="color">
      <input
        type="color"
        aria-hidden
        tabIndex={-1}
        style={{ background: input.value }}
        value={/^#[0-9a-f]{6}$/i.test(input.value) ? input.value : "#000000"}
        onChange={input.onChange}
      />
      <input type="text" spellCheck={false} {...input} />
    </div>
  ),
  choice: ({ input, options }) => (
    <select {...input}>
      {options.map((/** @type {any} */ option) => (
        <option key={option.value} value={option.value}>
          {option.label}
        </option>
      ))}
      {!options.some((/** @type {any} */ option) => option.value === input.value) && <option>{input.value}</option>}
    </select>
  ),
  // A choice that empties other fields too. Any value it does not know shows as its last option.
  preset: ({ input, options, clears, set }) => {
    /** @param {string} value */
    const optionFor = (value) => options.find((/** @type {any} */ option) => option.value === value) ?? options.at(-1);
    /** @param {import("react").ChangeEvent<HTMLSelectElement>} event */
    const onChange = (event) => {
      input.onChange(event);
      for (const path of clears) set(path, "");
    };
    return CONTROLS.choice({ input: { ...input, value: optionFor(input.value).value, onChange }, options });
  },
};

/** @param {any} props */
export function Field({ path, control, label, hint, options, clears, attributes, className }) {
  const { values, errors, set } = useContext(DraftContext);
  const at = useContext(RowPrefix) + path;
  const id = useId();
  const found = control === "preset" ? [] : Object.entries(errors).filter(([field]) => isWithin(field, at));
  const error = found.map(([field, text]) => (field === at ? text : `${field.slice(at.length + 1)}: ${text}`)).join(" ");
  /** @param {unknown} value */
  const change = (value) => set(at, value);
  const input = {
    id,
    name: at,
    value: valueAt(values, at) ?? "",
    onChange: (/** @type {any} */ event) => change(event.target.value),
    "aria-invalid": !!error,
    "aria-describedby": `${id}note`,
    ...attributes,
  };
  return (
    <div className={`field field-${control} ${className ?? ""}`}>
      <label htmlFor={id}>{label}</label>
      {CONTROLS[control]({ input, options, clears, change, set })}
      <p id={`${id}note`} className={error ? "note error" : "note"}>
        {error || hint}
      </p>
    </div>
  );
}

/** A list of sub-forms: its children are repeated for each item.
 * @param {any} props */
export function Rows({ path, label, hint, blank, addLabel, removeLabel, children }) {
  const { values, errors, set } = useContext(DraftContext);
  const at = useContext(RowPrefix) + path;
  /** @type {unknown[]} */
  const rows = valueAt(values, at) ?? [];
  return (
    <fieldset className="rows" aria-invalid={!!errors[at]} tabIndex={-1}>
      <legend>{label}</legend>
      <p className={errors[at] ? "note error" : "note"}>{errors[at] ?? hint}</p>
      {rows.map((_, index) => (
        <div className="row" key={index}>
          <div className="fields">
            <RowPrefix.Provider value={`${at}.${index}.`}>{children}</RowPrefix.Provider>
          </div>
          <button
            type="button"
            className="button ghost icon"
            aria-label={`${removeLabel} ${index + 1}`}
            onClick={() => set(at, rows.toSpliced(index, 1))}
          >
            ×
          </button>
        </div>
      ))}
      <button type="button" className="button" onClick={() => set(at, [...rows, blank])}>
        + {addLabel}
      </button>
    </fieldset>
  );
}
