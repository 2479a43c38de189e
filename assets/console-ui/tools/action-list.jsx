// A gateway's actions: a line for each, of which one opens to its form. Python's side is pages/gateway/tools/.
import { useContext, useEffect, useRef, useState } from "react";
import { errorsIn } from "../forms/controls.jsx";
import { DraftContext, RowPrefix, valueAt } from "../forms/draft.jsx";
import { CurlImport, Endpoint, OpenApiImport } from "./imports.jsx";
import { riskyNames, sessionPlaceholders } from "./session-values.js";
import { Notice } from "./value-sources.jsx";

const NONE = -1;

/** @param {any} props */
function Badges({ action, isFaulty, words }) {
  const keyHeader = action.auth === "Header" ? action.authName.toLowerCase() : "authorization";
  const hasSecret = action.authSecret || action.headers.some((/** @type {any} */ row) => row.key.toLowerCase() === keyHeader);
  return (
    <span className="actions">
      {isFaulty && <span className="badge bad">{words.faulty}</span>}
      {action.auth !== "None" && !hasSecret && <span className="badge warn">{words.lacksSecret}</span>}
      {riskyNames(action).length > 0 && <span className="badge warn">{words.riskyBadge}</span>}
      {sessionPlaceholders(action).length > 0 && <span className="badge good">{words.sessionBadge}</span>}
      {action.requireApproval && <span className="badge">{words.approvalBadge}</span>}
    </span>
  );
}

/** `name`, with a number after it if an action has it already.
 * @type {(name: string, actions: any[]) => string} */
function freeName(name, actions) {
  let free = name;
  for (let number = 2; actions.some((action) => action.name === free); number++) free = `${name.slice(0, 60)}_${number}`;
  return free;
}

/** Its children are the form of one action.
 * @param {any} props */
export function ActionList({ path, label, hint, blank, words, imported, onImport, onImported, children }) {
  const { values, errors, refusals, set } = useContext(DraftContext);
  /** @type {any[]} */
  const actions = valueAt(values, path) ?? [];
  const [open, setOpen] = useState(NONE);
  const [importer, setImporter] = useState("");
  const isFaulty = (/** @type {number} */ index) => errorsIn(errors, `${path}.${index}`).length > 0;
  // Opened while rendering, so that the form finds the refused field and gives it the focus.
  const [refusalsSeen, setRefusalsSeen] = useState(refusals);
  if (refusals !== refusalsSeen) {
    setRefusalsSeen(refusals);
    const first = actions.findIndex((_, index) => isFaulty(index));
    if (first !== NONE && !isFaulty(open)) setOpen(first);
  }
  const list = useRef(/** @type {HTMLUListElement | null} */ (null));
  const [added, setAdded] = useState({ index: NONE, notes: /** @type {string[]} */ ([]) });
  useEffect(() => list.current?.children[added.index]?.querySelector("button")?.focus(), [added]);
  const closeImporter = () => {
    if (importer) onImported();
    setImporter("");
  };
  /** @type {(more: any[], notes?: string[]) => void} */
  const add = (more, notes = []) => {
    set(path, more.reduce((all, one) => [...all, one.name ? { ...one, name: freeName(one.name, all) } : one], actions));
    setOpen(more.length === 1 ? actions.length : NONE);
    setAdded({ index: actions.length, notes });
    closeImporter();
  };
  /** @param {number} index */
  const remove = (index) => {
    set(path, actions.toSpliced(index, 1));
    setAdded({ index: NONE, notes: [] });
    setOpen(open === index ? NONE : open - Number(open > index));
  };
  const Importer = { curl: CurlImport, openApi: OpenApiImport }[importer];
  const error = errors[path];
  return (
    <fieldset className="rows action-list" aria-invalid={!!error} tabIndex={-1}>
      <legend>{label}</legend>
      <p className={error ? "note error" : "note"}>{error ?? hint}</p>
      {actions.length > 0 && (
        <ul ref={list}>
          {actions.map((action, index) => (
            <li key={index}>
              <div className="line">
                <button type="button" aria-expanded={index === open} onClick={() => setOpen(index === open ? NONE : index)}>
                  <Endpoint action={action} title={action.name || words.unnamed} />
                  <Badges action={action} isFaulty={isFaulty(index)} words={words} />
                </button>
                <button
                  type="button"
                  className="button ghost icon"
                  aria-label={`${words.removeAction} ${action.name || index + 1}`}
                  onClick={() => remove(index)}
                >
                  ×
                </button>
              </div>
              {index === open && (
                <div className="fields">
                  {index === added.index && added.notes.map((note) => <Notice key={note} text={note} />)}
                  <RowPrefix.Provider value={`${path}.${index}.`}>{children}</RowPrefix.Provider>
                </div>
              )}
            </li>
          ))}
        </ul>
      )}
      {Importer ? (
        <Importer words={words} existing={actions} result={imported} onRead={onImport} onAdd={add} onClose={closeImporter} />
      ) : (
        <div className={actions.length ? "actions" : "starters"}>
          {["openApi", "curl", "manual"].map((way) => (
            <button key={way} type="button" className="button" onClick={() => (way === "manual" ? add([blank]) : setImporter(way))}>
              {words[way]}
              {!actions.length && <span className="note">{words[`${way}About`]}</span>}
            </button>
          ))}
        </div>
      )}
    </fieldset>
  );
}
