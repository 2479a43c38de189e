// Keeps unsaved edits across page loads, and settles conflicts. Python's side is ui/console/forms/unsaved_work.py.
import { createElement, useContext, useEffect, useRef, useState } from "react";
import { DraftContext, editsBetween, valueAt, withEdits } from "./draft.jsx";
import { keep, recall } from "../tab-storage.js";

export const MASK = "********";
// A header of an action may hold one of these, which is no secret.
const SESSION_PLACEHOLDER = /^\{(user\.id|metadata\.[^{}\s]+)\}$/;

/** `node` without a typed secret at `keys`, where "*" stands for every row.
 * The saved value takes its place, except in a row, which may have moved.
 * @type {(node: any, saved: any, keys: string[]) => any} */
function withoutSecret(node, saved, [key, ...rest]) {
  if (!node) return node;
  if (key === undefined) return node === MASK || SESSION_PLACEHOLDER.test(node) ? node : (saved ?? "");
  if (key === "*") return node.map((/** @type {any} */ row) => withoutSecret(row, undefined, rest));
  return { ...node, [key]: withoutSecret(node[key], saved?.[key], rest) };
}

/** Keeps the form's edits in this tab's storage, and puts them back when `owner` returns to the page.
 * @param {any} props */
export function Kept({ owner, secrets, words, onRestore }) {
  const { values, base, dirty, resume, whenFinished } = useContext(DraftContext);
  const [key] = useState(() => `draft:${owner}:${location.pathname.replace(/\/$/, "")}`);
  const [restored, setRestored] = useState(/** @type {any} */ (null));
  const forget = () => keep(key, null);

  useEffect(() => {
    whenFinished.current = forget;
    const kept = recall(key);
    if (!kept) return;
    if (editsBetween(base, withEdits(base, kept.edits)).length) resume(kept);
    else if (!kept.lacksSecret) return;
    setRestored(kept);
    onRestore?.();
  }, []);

  useEffect(() => {
    if (!dirty) return void forget();
    let safe = values;
    for (const path of secrets) safe = withoutSecret(safe, base, path.split("."));
    const lacksSecret = restored?.lacksSecret || editsBetween(safe, values).length > 0;
    keep(key, { edits: editsBetween(base, safe), replaced: editsBetween(safe, base), revision: base.revision, lacksSecret });
  }, [values, base]);

  useEffect(() => (dirty ? () => setRestored(null) : undefined), [dirty]);

  if (!restored) return null;
  return (
    <p className={restored.lacksSecret ? "callout warn" : "callout"} role="status">
      {dirty && words.restored} {restored.lacksSecret && words.lacksSecret}
    </p>
  );
}

/** Keeps the server's `value` in this tab, and hands it back to a server that has none.
 * @param {any} props */
export function Backup({ name, value, onMissing }) {
  useEffect(() => {
    if (value) return void keep(name, value);
    const kept = recall(name);
    if (kept) onMissing(kept);
  }, [name, value]);
  return null;
}

/** Asks, for each field that a colleague has changed too, whose value is to stand.
 * The rows come from the record's revisions, or else with the reply to the save.
 * @param {any} props */
export function Conflicts({ revised, words }) {
  const { initial, base, conflicts, set, catchUp } = useContext(DraftContext);
  const rows = revised && base.revision !== initial.revision ? revised : conflicts;
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  const [settled, setSettled] = useState(/** @type {string[]} */ ([]));
  /** @type {any[]} */
  const open = rows.filter((/** @type {any} */ row) => !settled.includes(row.id));
  useEffect(() => panel.current?.focus(), [rows[0]?.id]);
  /** @type {(row: any, takeTheirs: boolean) => void} */
  const settle = (row, takeTheirs) => {
    if (takeTheirs) set(row.path, valueAt(initial, row.path));
    setSettled([...settled, row.id]);
    if (open.length === 1) catchUp();
  };
  if (!open.length) return null;
  return (
    <section ref={panel} className="card stack conflicts" tabIndex={-1} aria-label={words.title}>
      <div>
        <h2>{words.title}</h2>
        <p className="muted">{words.about}</p>
      </div>
      {open.map((row) => (
        <div className="change" role="group" aria-label={row.label} key={row.id}>
          <h3>{row.label}</h3>
          <p className="muted">{row.who}</p>
          <Difference pieces={row.pieces} />
          <div className="actions">
            <button type="button" className="button" onClick={() => settle(row, false)}>
              {words.mine}
            </button>
            <button type="button" className="button" onClick={() => settle(row, true)}>
              {words.theirs}
            </button>
          </div>
        </div>
      ))}
    </section>
  );
}

/** Each piece is [its element's name, its text].
 * @param {any} props */
export function Difference({ pieces }) {
  return (
    <p className="difference">
      {pieces.map((/** @type {string[]} */ [tag, text], /** @type {number} */ key) => createElement(tag, { key }, text))}
    </p>
  );
}

/** Fills a field in with a proposed value.
 * @param {any} props */
export function Proposal({ path, value, children }) {
  const { set } = useContext(DraftContext);
  return (
    <button type="button" className="button" onClick={() => set(path, value)}>
      {children}
    </button>
  );
}
