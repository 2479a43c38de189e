// The inputs of a draft, each bound to a dotted path. Inside Rows, paths are relative to the row.
import { createContext, useContext, useId, useState } from "react";
import { DraftContext, isWithin, RowPrefix, valueAt } from "./draft.jsx";
import { MASK } from "./unsaved-work.jsx";

const NotesContext = createContext(/** @type {Record<string, {text: string, tone: string}>} */ ({}));
const MOST_CHOICES_UNFILTERED = 8;
const MOST_CHOICES_UNSCROLLED = 40;

/** The errors in the field `at`, each with the path of the part at fault ("" for the whole).
 * @type {(errors: Record<string, string>, at: string) => string[][]} */
export const errorsIn = (errors, at) =>
  Object.entries(errors)
    .filter(([field]) => isWithin(field, at))
    .map(([field, text]) => [field.slice(at.length + 1), text]);

/** @type {(found: string[][]) => string} */
const worded = (found) => found.map(([part, text]) => (part ? `“${part}”: ${text}` : text)).join(" ");

/** @type {(text: string, index: string) => string} */
const filledLine = (text, index) => text.split("\n").filter((line) => line.trim())[parseInt(index)]?.slice(0, 60) ?? "";

/** The first edit replaces a secret's whole mask, wherever the caret is. A password manager's event has no `data`.
 * @type {(event: any) => string} */
const inPlaceOfMask = ({ nativeEvent: { data, inputType }, target }) =>
  inputType?.startsWith("delete") ? "" : (data ?? target.value);

/** @type {Record<string, (props: any) => import("react").ReactNode>} */
const CONTROLS = {
  text: ({ input }) => <input type="text" autoComplete="off" {...input} />,
  area: ({ input }) => <textarea {...input} />,
  lines: ({ input }) => <textarea spellCheck={false} {...input} />,
  zone: ({ input }) => (
    <>
      <input type="text" autoComplete="off" list={`${input.id}zones`} {...input} />
      <datalist id={`${input.id}zones`}>
        {Intl.supportedValuesOf("timeZone").map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
    </>
  ),
  secret: ({ input, change }) => (
    <input
      type="password"
      autoComplete="new-password"
      onFocus={(event) => event.target.select()}
      {...input}
      onChange={(event) => change(input.value === MASK ? inPlaceOfMask(event) : event.target.value)}
    />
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
  choice: ({ input, options, resets, set }) => (
    <select
      {...input}
      onChange={(event) => {
        input.onChange(event);
        for (const [path, value] of Object.entries(resets)) set(path, value);
      }}
    >
      {options.map((/** @type {any} */ option) => (
        <option key={option.value} value={option.value}>
          {option.label}
        </option>
      ))}
      {!options.some((/** @type {any} */ option) => option.value === input.value) && <option>{input.value}</option>}
    </select>
  ),
  suggested: ({ input, options }) => (
    <>
      <input type="text" autoComplete="off" list={`${input.id}options`} {...input} />
      <datalist id={`${input.id}options`}>
        {options.map((/** @type {any} */ option) => (
          <option key={option.value} {...option} />
        ))}
      </datalist>
    </>
  ),
  // Any value that is no option's, and fits no option's `pattern`, shows as the last option.
  preset: ({ input, options, resets, set }) => {
    /** @param {string} value */
    const optionFor = (value) =>
      options.find((/** @type {any} */ one) => one.value === value || (one.pattern && value.match(one.pattern))) ?? options.at(-1);
    return CONTROLS.choice({ input: { ...input, value: optionFor(input.value).value }, options, resets, set });
  },
};

/** Gives the fields inside it `notes` from the server, by path.
 * @param {any} props */
export function Notes({ notes, children }) {
  return <NotesContext.Provider value={notes}>{children}</NotesContext.Provider>;
}

/** @param {any} props */
function Note({ at, id }) {
  const note = useContext(NotesContext)[at];
  return note ? (
    <p id={id} className={`note advice ${note.tone}`}>
      {note.text}
    </p>
  ) : null;
}

/** @param {any} props */
export function Field({ path, control, label, hint, rule, options, resets, attributes, className }) {
  const { values, errors, set } = useContext(DraftContext);
  const prefix = useContext(RowPrefix);
  const at = prefix + path;
  const id = useId();
  const value = valueAt(values, at) ?? "";
  const found = control === "preset" ? [] : errorsIn(errors, at);
  const error = worded(found.map(([part, text]) => [control === "lines" ? filledLine(value, part) : part, rule || text]));
  /** @param {unknown} next */
  const change = (next) => set(at, next);
  /** @type {(other: string, next: unknown) => void} */
  const setBeside = (other, next) => set(prefix + other, next);
  const input = {
    id,
    name: at,
    value,
    onChange: (/** @type {any} */ event) => change(event.target.value),
    "aria-invalid": !!error,
    "aria-describedby": `${id}note ${id}advice`,
    ...attributes,
  };
  return (
    <div className={`field field-${control} ${className ?? ""}`}>
      <label htmlFor={id}>{label}</label>
      {CONTROLS[control]({ input, options, resets, change, set: setBeside })}
      <p id={`${id}note`} className={error ? "note error" : "note"}>
        {error || hint}
      </p>
      {control !== "preset" && <Note at={at} id={`${id}advice`} />}
    </div>
  );
}

/** Any number of `options`. A chosen value that is no longer among them stays listed, so that it can be dropped.
 * @param {any} props */
export function Choices({ path, label, hint, options, emptyLabel, filterLabel, goneLabel }) {
  const { values, errors, set } = useContext(DraftContext);
  const at = useContext(RowPrefix) + path;
  const [filter, setFilter] = useState("");
  /** @type {string[]} */
  const chosen = valueAt(values, at) ?? [];
  const unknown = chosen.filter((value) => !options.some((/** @type {any} */ option) => option.value === value));
  const all = [...options, ...unknown.map((value) => ({ value, label: goneLabel || value }))];
  const refusal = errorsIn(errors, at)[0]?.[1];
  // The server names a deleted record by its id.
  const named = goneLabel && all.find((option) => refusal?.includes(option.value));
  const error = named ? refusal.replace(named.value, `“${named.label}”`) : refusal;
  /** @param {string} value */
  const toggle = (value) => set(at, chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value]);
  return (
    <fieldset className="rows" aria-invalid={!!error} tabIndex={-1}>
      <legend>{label}</legend>
      <p className={error ? "note error" : "note"}>{error ?? hint}</p>
      <Note at={at} />
      {all.length > MOST_CHOICES_UNFILTERED && (
        <input
          type="search"
          aria-label={filterLabel}
          placeholder={filterLabel}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      {!all.length && <p className="callout muted">{emptyLabel}</p>}
      <div className={all.length > MOST_CHOICES_UNSCROLLED ? "choices long" : "choices"}>
        {all
          .filter((option) => option.label.toLowerCase().includes(filter.trim().toLowerCase()))
          .map((option) => (
            <label key={option.value}>
              <input type="checkbox" checked={chosen.includes(option.value)} onChange={() => toggle(option.value)} />
              <span>{option.label}</span>
              <span className="note">{option.hint}</span>
            </label>
          ))}
      </div>
    </fieldset>
  );
}

/** A list of sub-forms: its children are repeated for each item.
 * `keyed` rows are stored as an object, so the server names their errors by key and not by row.
 * @param {any} props */
export function Rows({ path, label, hint, rule, keyed, blank, addLabel, removeLabel, children }) {
  const { values, errors, set, forgive } = useContext(DraftContext);
  const at = useContext(RowPrefix) + path;
  /** @type {unknown[]} */
  const rows = valueAt(values, at) ?? [];
  const error = worded(
    errorsIn(errors, at)
      .filter(([part]) => keyed || !part)
      .map(([part, text]) => (part.endsWith(".[key]") ? [part.replace(".[key]", ""), rule || text] : [part, text])),
  );
  return (
    <fieldset
      className={keyed ? "rows pairs" : "rows"}
      aria-invalid={!!error}
      tabIndex={-1}
      onChange={() => keyed && forgive(at)}
    >
      <legend>{label}</legend>
      <p className={error ? "note error" : "note"}>{error || hint}</p>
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
