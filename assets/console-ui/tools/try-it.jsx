// Runs a tool as the form has it, saved or not. Python's side is pages/gateway/tools/trials.py.
import { useContext, useState } from "react";
import { Field } from "../forms/controls.jsx";
import { DraftContext, RowPrefix, Scratch, valueAt } from "../forms/draft.jsx";
import { useTicket } from "../forms/trials.jsx";
import { Labelled } from "./arguments.jsx";
import { rowsOf } from "./schema-rows.js";
import { Notice } from "./value-sources.jsx";

/** @typedef {import("./schema-rows.js").Row} Row */

/** A key in a draft has no dot.
 * @type {(row: Row) => string} */
const keyOf = ({ name }) => `_${name.trim().replaceAll(".", " ")}`;

/** A value of the wrong type is sent as text, so that the reply is what a model would be told.
 * @type {(row: Row, typed: string) => string} */
function asJson({ type }, typed) {
  if (type === "list") return JSON.stringify(typed.split("\n").filter(Boolean));
  try {
    JSON.parse(typed);
    if (type !== "string") return typed;
  } catch {
    // Not JSON.
  }
  return JSON.stringify(typed);
}

/** Written as text, since JavaScript would round a long number.
 * @type {(rows: Row[], given: Record<string, string>) => string} */
const argumentsOf = (rows, given) =>
  `{${rows.filter((row) => given[keyOf(row)]).map((row) => `${JSON.stringify(row.name.trim())}: ${asJson(row, given[keyOf(row)])}`)}}`;

/** @param {any} props */
function ArgumentInput({ row, words }) {
  const choices = row.type === "boolean" ? [true, false] : row.rules.enum;
  const texts = Array.isArray(choices) && choices.map((one) => (row.type === "string" ? one : JSON.stringify(one)));
  return (
    <Field
      path={`given.${keyOf(row)}`}
      control={texts ? "choice" : row.type === "list" ? "lines" : "text"}
      label={row.name}
      hint={{ list: words.oneALine, "": words.inJson }[/** @type {string} */ (row.type)]}
      options={texts && ["", ...texts].map((value) => ({ value, label: value }))}
      resets={{}}
      className="half short"
    />
  );
}

/** @param {any} props */
function Outcome({ answer, words }) {
  if (answer.problem) return <Notice tone="bad" text={answer.problem} />;
  return (
    <>
      <Notice tone={answer.tone} text={answer.verdict} />
      {["approval", "request", "reply", "read"].map(
        (part) =>
          answer[part] && (
            <figure key={part} aria-label={words[part]}>
              <figcaption>{words[part]}</figcaption>
              <pre tabIndex={0}>{answer[part]}</pre>
            </figure>
          ),
      )}
    </>
  );
}

/** @param {any} props */
function Call({ schema, tool, typed, subject, words, result, onTry }) {
  const rows = rowsOf(schema)?.filter((row) => row.name.trim());
  const asked = { tool, arguments: rows ? argumentsOf(rows, typed.given) : typed.json, visitor: typed.visitor };
  const { press, busy, answer } = useTicket(result, JSON.stringify([subject, asked]), (ticket) => onTry({ ticket, ...asked }));
  return (
    <>
      <div className="fields">
        {rows?.map((row, index) => <ArgumentInput key={index} row={row} words={words} />) ?? (
          <Field path="json" control="area" label={words.argumentsJson} className="code" />
        )}
      </div>
      <div className="actions">
        <button type="button" className="button primary" aria-busy={busy} onClick={press}>
          {words.send}
        </button>
        <p className="note">{words.isReal}</p>
      </div>
      {answer && <Outcome answer={answer} words={words} />}
    </>
  );
}

/** Lists a server's tools, and then calls one.
 * @param {any} props */
function ServerCall({ listed, onList, ...call }) {
  const { subject, typed, words } = call;
  const { press, busy, answer } = useTicket(listed, subject, (ticket) => onList({ ticket, visitor: typed.visitor }));
  const [name, setName] = useState("");
  /** @type {any[]} */
  const tools = answer?.tools ?? [];
  const tool = tools.find((one) => one.name === name) ?? tools[0];
  if (!tool) {
    return (
      <>
        <div className="actions">
          <button type="button" className="button" aria-busy={busy} onClick={press}>
            {words.listTools}
          </button>
        </div>
        {answer && <Notice tone="bad" text={answer.problem ?? words.noTools} />}
      </>
    );
  }
  return (
    <>
      <Labelled label={words.tool}>
        {(/** @type {string} */ id) => (
          <>
            <select id={id} value={tool.name} onChange={(event) => setName(event.target.value)}>
              {tools.map((one) => (
                <option key={one.name}>{one.name}</option>
              ))}
            </select>
            <p className="note">{tool.description}</p>
          </>
        )}
      </Labelled>
      <Call {...call} schema={tool.schema} tool={tool.name} />
    </>
  );
}

/** Stands in a tool's row, whose arguments are at `schemaPath`. Without one, the server lists the tools.
 * Its children are the fields of the visitor to try it as.
 * @param {any} props */
export function TryIt({ path, schemaPath, words, result, listed, onTry, onList, children }) {
  const { values } = useContext(DraftContext);
  const prefix = useContext(RowPrefix);
  const [isOpen, setOpen] = useState(false);
  const rows = valueAt(values, path);
  const row = prefix ? valueAt(values, prefix.slice(0, -1)) : rows;
  const where = { path, rows, index: prefix ? rows.indexOf(row) : 0 };
  const call = { subject: JSON.stringify(row), words, result, onTry: (/** @type {any} */ asked) => onTry({ ...where, ...asked }) };
  return (
    <div className="try-it">
      <button type="button" className="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {words.tryIt}
      </button>
      {isOpen && (
        <Scratch initial={{ given: {}, json: "{}", visitor: { user: "", metadata: [] } }}>
          {(/** @type {any} */ { values: typed }) => (
            <>
              <div className="fields">
                <RowPrefix.Provider value="visitor.">{children}</RowPrefix.Provider>
              </div>
              {schemaPath ? (
                <Call {...call} typed={typed} schema={row[schemaPath]} />
              ) : (
                <ServerCall {...call} typed={typed} listed={listed} onList={(/** @type {any} */ asked) => onList({ ...where, ...asked })} />
              )}
            </>
          )}
        </Scratch>
      )}
    </div>
  );
}
