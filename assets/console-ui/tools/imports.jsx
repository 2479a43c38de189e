// Makes actions from a curl command or an OpenAPI document. The server reads them, and nothing is saved yet.
// Pasted text stays out of the form's draft, which the browser keeps, since it may hold a key.
import { useEffect, useState } from "react";
import { Field } from "../forms/controls.jsx";
import { Scratch } from "../forms/draft.jsx";
import { useTicket } from "../forms/trials.jsx";
import { fromSession, isPersonsId, riskyNames, sessionPlaceholders, withPlaceholders } from "./session-values.js";
import { MODEL, naming, Notice, placeholderOf, Source, sourceIn, VISITOR } from "./value-sources.jsx";

// The server closes a socket whose message passes 1,000,000 bytes.
const MOST_PASTED_BYTES = 900_000;
const MOST_UNFILTERED = 8;
const CODE = { spellCheck: false, autoCapitalize: "none", autoFocus: true };

/** @param {any} props */
export function Endpoint({ action, title }) {
  return (
    <>
      <span className={`method ${action.method}`}>{action.method}</span>
      <span className="endpoint">
        <b>{title}</b>
        <code title={action.url}>{action.url.replace(/^https?:\/\/[^/]+(?=\/)/, "")}</code>
      </span>
    </>
  );
}

/** Sends `text` to the server. `children` is a function of the answer, if that has actions.
 * @param {any} props */
function Reader({ kind, text, base, label, words, result, onRead, onClose, children }) {
  const { press, busy, answer } = useTicket(result, base + text, (ticket) => onRead({ ticket, kind, text, base }));
  const isTooLong = new Blob([JSON.stringify(text)]).size > MOST_PASTED_BYTES;
  const problem = isTooLong ? words.tooLong : answer?.problem;
  if (answer?.actions) return children(answer);
  return (
    <>
      {problem && <Notice tone="bad" text={problem} />}
      <Buttons label={label} busy={busy} disabled={isTooLong || !text.trim()} words={words} onPress={press} onClose={onClose} />
    </>
  );
}

/** @param {any} props */
function Buttons({ label, busy, disabled, words, onPress, onClose }) {
  return (
    <div className="actions">
      <button type="button" className={`button primary ${disabled ? "unavailable" : ""}`} aria-busy={busy} disabled={disabled} onClick={onPress}>
        {label}
      </button>
      <button type="button" className="button ghost" onClick={onClose}>
        {words.cancel}
      </button>
    </div>
  );
}

/** @param {any} props */
function Importer({ field, below, choose, ...reader }) {
  return (
    <div className="importer">
      <Scratch initial={{ text: "", base: "", authName: "", authSecret: "" }}>
        {(/** @type {any} */ { values }) => (
          <>
            <Field path="text" control="area" {...field} />
            {below}
            <Reader {...reader} text={values.text} base={values.base}>
              {(/** @type {any} */ answer) => choose(answer, values)}
            </Reader>
          </>
        )}
      </Scratch>
    </div>
  );
}

/** @param {any} props */
function AddedAtOnce({ actions, notes, onAdd }) {
  useEffect(() => onAdd(actions, notes), []);
  return null;
}

/** @param {any} props */
export function CurlImport({ onAdd, ...props }) {
  const { words } = props;
  const attributes = { ...CODE, placeholder: "curl https://shop.example/orders/{order} -H 'Authorization: Bearer …'" };
  return (
    <Importer
      {...props}
      kind="curl"
      label={words.readCurl}
      field={{ label: words.command, hint: words.commandHint, className: "code", attributes }}
      choose={(/** @type {any} */ answer) => <AddedAtOnce actions={answer.actions} notes={answer.notes} onAdd={onAdd} />}
    />
  );
}

/** @param {any} props */
export function OpenApiImport({ existing, onAdd, ...props }) {
  const { words, onClose } = props;
  const attributes = { ...CODE, placeholder: "https://shop.example/openapi.json" };
  return (
    <Importer
      {...props}
      kind="openApi"
      label={words.readOpenApi}
      field={{ label: words.document, hint: words.documentHint, className: "code short", attributes }}
      below={<Field path="base" control="text" label={words.base} hint={words.baseHint} />}
      choose={(/** @type {any} */ answer, /** @type {any} */ typed) => (
        <Picker key={answer.ticket} {...{ ...answer, typed, existing, words, onAdd, onClose }} />
      )}
    />
  );
}

/** @param {any} props */
function Operations({ actions, existing, picked, words, onChange }) {
  const [filter, setFilter] = useState("");
  const matches = (/** @type {any} */ { method, name, url, description }) =>
    `${method} ${name} ${url} ${description}`.toLowerCase().includes(filter.trim().toLowerCase());
  const isAdded = (/** @type {any} */ { name }) => existing.some((/** @type {any} */ other) => other.name === name);
  const toggle = (/** @type {number} */ index) =>
    onChange(picked.includes(index) ? picked.filter((/** @type {number} */ other) => other !== index) : [...picked, index]);
  return (
    <fieldset className="rows">
      <legend>{words.operations}</legend>
      <p className="note">{words.operationsHint}</p>
      {actions.length > MOST_UNFILTERED && (
        <input type="search" aria-label={words.filter} placeholder={words.filter} value={filter} onChange={(event) => setFilter(event.target.value)} />
      )}
      <div className="operations">
        {actions.map(
          (/** @type {any} */ action, /** @type {number} */ index) =>
            matches(action) && (
              <label key={index}>
                <input type="checkbox" checked={picked.includes(index)} onChange={() => toggle(index)} />
                <Endpoint action={action} title={action.description.split("\n")[0] || action.name} />
                {isAdded(action) && <span className="badge">{words.alreadyAdded}</span>}
              </label>
            ),
        )}
      </div>
    </fieldset>
  );
}

/** @param {any} props */
function Folded({ title, lines }) {
  return lines.length ? (
    <details className="note">
      <summary>{`${title} (${lines.length})`}</summary>
      <ul>
        {lines.map((/** @type {string} */ line, /** @type {number} */ index) => (
          <li key={index}>{line}</li>
        ))}
      </ul>
    </details>
  ) : null;
}

/** Asks once, for all the chosen operations, who the customer is and what the key is.
 * @param {any} props */
function Picker({ actions, notes, skipped, typed, existing, words, onAdd, onClose }) {
  const [picked, setPicked] = useState(/** @type {number[]} */ ([]));
  const [sources, setSources] = useState(new Map());
  /** @type {any[]} */
  const chosen = actions.filter((/** @type {any} */ _, /** @type {number} */ index) => picked.includes(index));
  const risky = [...new Set(chosen.flatMap(riskyNames))];
  const fromSessions = [...new Set(chosen.flatMap(sessionPlaceholders))];
  // `id` may be a customer's in one operation and an order's in the next.
  const having = (/** @type {string} */ name) => chosen.filter((action) => riskyNames(action).includes(name));
  const sourceOf = (/** @type {string} */ name) =>
    sources.get(name) ?? sourceIn(name) ?? (having(name).some((action) => isPersonsId(action, name)) ? VISITOR : MODEL);
  const chooser = (/** @type {string} */ name) => (/** @type {any} */ source) => setSources(new Map(sources).set(name, source));
  // One key is never handed to two origins, or sent in two ways.
  const way = (/** @type {any} */ { auth, authName, tokenUrl, url }) => [auth, authName, tokenUrl, url.split("/", 3)].join();
  const secured = chosen.find((action) => action.auth !== "None");
  const asksName = ["Basic", "OAuth"].includes(secured?.auth);
  /** @param {any} action */
  const completed = (action) => {
    const key = secured && way(action) === way(secured) && { authSecret: typed.authSecret, ...(asksName && { authName: typed.authName }) };
    return riskyNames(action).reduce((one, name) => {
      const placeholder = placeholderOf(sourceOf(name));
      return (placeholder && fromSession(one, name, placeholder)) || one;
    }, { ...withPlaceholders(action, (name) => placeholderOf(sourceOf(name))), ...key });
  };
  const isUnfinished = [...risky, ...fromSessions].some((name) => sourceOf(name).from !== "model" && !placeholderOf(sourceOf(name)));
  return (
    <>
      <Operations actions={actions} existing={existing} picked={picked} words={words} onChange={setPicked} />
      <Folded title={words.skipped} lines={skipped} />
      <Folded title={words.notes} lines={notes} />
      {fromSessions.map((name) => (
        <div key={name} className="field">
          <Source
            label={naming(words.customerComesFrom, name)}
            choices={["visitor", "metadata"]}
            source={sourceOf(name)}
            words={words}
            onChange={chooser(name)}
          />
          <p className="note">{words.beyondModel}</p>
        </div>
      ))}
      {risky.map((name) => (
        <div key={name} className="field">
          <Source label={naming(words.comesFrom, name)} source={sourceOf(name)} words={words} onChange={chooser(name)} />
          {sourceOf(name).from === "model" ? (
            <Notice tone="warn" text={naming(words.risky, name)} />
          ) : (
            <p className="note">{words.beyondModel}</p>
          )}
        </div>
      ))}
      {asksName && <Field path="authName" control="text" label={words[`name${secured.auth}`]} />}
      {secured && <Field path="authSecret" control="secret" label={words[`secret${secured.auth}`]} hint={words.secretHint} />}
      <Buttons
        label={`${words.addChosen} (${chosen.length})`}
        disabled={!chosen.length || isUnfinished}
        words={words}
        onPress={() => onAdd(chosen.map(completed))}
        onClose={onClose}
      />
    </>
  );
}
