// A tool's arguments, as rows or as JSON Schema. Python's side is ui/console/forms/argument_fields.py.
import { useContext, useId, useState } from "react";
import { errorsIn } from "../forms/controls.jsx";
import { DraftContext, RowPrefix, valueAt } from "../forms/draft.jsx";
import { newRow, rowsOf, TYPES, withRows } from "./schema-rows.js";

/** @typedef {import("./schema-rows.js").Row} Row */

/** An input with its label above it. `children` is a function of the input's id.
 * @param {any} props */
export function Labelled({ label, className = "", children }) {
  const id = useId();
  return (
    <div className={`field ${className}`}>
      <label htmlFor={id}>{label}</label>
      {children(id)}
    </div>
  );
}

/** @param {any} props */
function Argument({ row, number, words, onChange, onRemove, children }) {
  const rules = Object.keys(row.rules);
  /** @type {(id: string, key: string) => object} */
  const bound = (id, key) => ({
    id,
    value: row[key],
    onChange: (/** @type {any} */ event) => onChange({ ...row, [key]: event.target.value }),
  });
  return (
    <div className="argument" role="group" aria-label={`${words.argument} ${number}`}>
      <Labelled label={words.name}>
        {(/** @type {string} */ id) => <input {...bound(id, "name")} autoComplete="off" autoCapitalize="none" spellCheck={false} />}
      </Labelled>
      <Labelled label={words.type}>
        {(/** @type {string} */ id) => (
          // Rules such as enum hold for one type only.
          <select {...bound(id, "type")} disabled={rules.length > 0}>
            {Object.keys(TYPES).map((type) => (
              <option key={type} value={type}>
                {words[type]}
              </option>
            ))}
            {!row.type && <option value="">{words.other}</option>}
          </select>
        )}
      </Labelled>
      <label className="check">
        <input type="checkbox" checked={row.required} onChange={() => onChange({ ...row, required: !row.required })} />
        {words.required}
      </label>
      <button type="button" className="button ghost icon" aria-label={`${words.remove} ${number}`} onClick={onRemove}>
        ×
      </button>
      <Labelled label={words.description} className="about">
        {(/** @type {string} */ id) => <input {...bound(id, "description")} autoComplete="off" />}
      </Labelled>
      {children}
      {rules.length > 0 && (
        <p className="note">
          {words.rules} <code>{rules.join(", ")}</code>
        </p>
      )}
    </div>
  );
}

/** `beside` draws more inputs in a row, and `children` go under the rows.
 * @param {any} props */
export function Arguments({ path, label, hint, words, beside, children }) {
  const { values, errors, set } = useContext(DraftContext);
  const at = useContext(RowPrefix) + path;
  const value = valueAt(values, at);
  const rows = rowsOf(value);
  const [wantsJson, setWantsJson] = useState(false);
  const error = errorsIn(errors, at)[0]?.[1];
  /** @param {Row[]} next */
  const change = (next) => set(at, withRows(value, next));
  /** @param {any} event */
  const type = (event) => {
    setWantsJson(true);
    set(at, { json: event.target.value, rows: null });
  };
  const asJson = wantsJson || !rows;
  return (
    <fieldset className="rows arguments" aria-invalid={!!error} tabIndex={-1}>
      <legend>{label}</legend>
      <p className={error ? "note error" : "note"}>{error ?? hint}</p>
      {asJson ? (
        <Labelled label={words.schema} className="code">
          {(/** @type {string} */ id) => <textarea id={id} value={value.json} onChange={type} autoCapitalize="none" spellCheck={false} />}
        </Labelled>
      ) : (
        rows.map((row, index) => (
          <Argument
            key={index}
            row={row}
            number={index + 1}
            words={words}
            onChange={(/** @type {Row} */ next) => change(rows.with(index, next))}
            onRemove={() => change(rows.toSpliced(index, 1))}
          >
            {beside?.(row)}
          </Argument>
        ))
      )}
      {children}
      {rows ? (
        <div className="actions">
          {!asJson && (
            <button type="button" className="button" onClick={() => change([...rows, newRow()])}>
              + {words.add}
            </button>
          )}
          <button type="button" className="button ghost" onClick={() => setWantsJson(!asJson)}>
            {asJson ? words.asRows : words.asJson}
          </button>
        </div>
      ) : (
        <p className="note">{words.jsonOnly}</p>
      )}
    </fieldset>
  );
}
