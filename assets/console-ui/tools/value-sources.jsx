// Says who fills each of an action's values: the model, or the visitor's session.
import { useContext, useState } from "react";
import { DraftContext, RowPrefix, valueAt } from "../forms/draft.jsx";
import { Arguments, Labelled } from "./arguments.jsx";
import { newRow, rowsOf, withRows } from "./schema-rows.js";
import { fromSession, riskyNames, sessionPlaceholders, unfilledNames, USER_ID } from "./session-values.js";

export const MODEL = { from: "model", key: "" };
export const VISITOR = { from: "visitor", key: "" };

/** Empty for the model, and for metadata without a usable key.
 * @type {(source: typeof MODEL) => string} */
export const placeholderOf = ({ from, key }) =>
  from === "visitor" ? USER_ID : from === "metadata" && /^[^{}\s/?&=#"\\]+$/.test(key.trim()) ? `{metadata.${key.trim()}}` : "";

/** The reverse of `placeholderOf`. Undefined for an argument's name.
 * @param {string} text */
export function sourceIn(text) {
  const key = text.match(/^\{metadata\.(.+)\}$/)?.[1];
  return text === USER_ID ? VISITOR : key && { from: "metadata", key };
}

/** @type {(text: string, name: string) => string} */
export const naming = (text, name) => text.split("{name}").join(name);

/** @param {any} props */
export function Source({ label, choices = ["model", "visitor", "metadata"], source, words, onChange, children }) {
  return (
    <div className="source">
      <Labelled label={label}>
        {(/** @type {string} */ id) => (
          <select id={id} value={source.from} onChange={(event) => onChange({ ...source, from: event.target.value })}>
            {choices.map((/** @type {string} */ from) => (
              <option key={from} value={from}>
                {words[from]}
              </option>
            ))}
          </select>
        )}
      </Labelled>
      {source.from === "metadata" && (
        <Labelled label={words.key}>
          {(/** @type {string} */ id) => (
            <input
              id={id}
              value={source.key}
              aria-invalid={!!source.key && !placeholderOf(source)}
              autoCapitalize="none"
              onChange={(event) => onChange({ ...source, key: event.target.value })}
            />
          )}
        </Labelled>
      )}
      {children}
    </div>
  );
}

/** Applied by a button, since the arrow keys pass through each option, and applying removes the row.
 * @param {any} props */
function SourceChange({ action, name, words, onChange }) {
  const [source, setSource] = useState(MODEL);
  const placeholder = placeholderOf(source);
  const changed = placeholder && name && fromSession(action, name, placeholder);
  const apply = () => (setSource(MODEL), onChange(changed));
  return (
    <Source label={words.filledBy} source={source} words={words} onChange={setSource}>
      {source.from !== "model" && (
        <button type="button" className={changed ? "button" : "button unavailable"} disabled={!changed} onClick={apply}>
          {words.apply}
        </button>
      )}
    </Source>
  );
}

/** The arguments of the action in whose row it stands.
 * @param {any} props */
export function ActionArguments({ words, ...props }) {
  const { values, set } = useContext(DraftContext);
  const at = useContext(RowPrefix).slice(0, -1);
  const action = valueAt(values, at);
  const rows = rowsOf(action.parameters);
  const change = (/** @type {any} */ next) => set(at, next);
  /** @param {string} name */
  const toVisitor = (name) => {
    const changed = fromSession(action, name, USER_ID);
    return changed && <Offer label={words.useVisitor} onClick={() => change(changed)} />;
  };
  /** @param {string} name */
  const toModel = (name) =>
    rows && <Offer label={words.useModel} onClick={() => set(`${at}.parameters`, withRows(action.parameters, [...rows, newRow(name)]))} />;
  return (
    <Arguments
      {...props}
      words={words}
      beside={(/** @type {any} */ row) => <SourceChange action={action} name={row.name.trim()} words={words} onChange={change} />}
    >
      {unfilledNames(action).map((name) => (
        <Notice key={name} text={naming(words.unfilled, name)}>
          {toModel(name)}
          {toVisitor(name)}
        </Notice>
      ))}
      {[...new Set(riskyNames(action))].map((name) => (
        <Notice key={name} tone="warn" text={naming(words.risky, name)}>
          {toVisitor(name)}
        </Notice>
      ))}
      {sessionPlaceholders(action).map((name) => (
        <Notice key={name} tone="good" text={naming(name === USER_ID ? words.fromVisitor : words.fromMetadata, name)} />
      ))}
    </Arguments>
  );
}

/** @param {any} props */
function Offer({ label, onClick }) {
  return (
    <button type="button" className="button" onClick={onClick}>
      {label}
    </button>
  );
}

/** @param {any} props */
export function Notice({ tone = "", text, children }) {
  return (
    <div className={`callout ${tone}`} role="status">
      <div>
        <p>{text}</p>
        <div className="actions">{children}</div>
      </div>
    </div>
  );
}
