// The answer that is being written. The server sends it as edits to a JSON text: see ui/chat/drafts.py.
import { useSyncExternalStore } from "react";

const NOTHING = { parts: [], html: "", status: "", percent: -1 };

/**
 * The last two drafts, newest first. The next step's may begin before the page has handled the change that
 * stores the one before.
 * @type {{ id: string, updates: number, text: string, shown: import("./types").Draft }[]}
 */
let drafts = [];
let shownId = "";
/** @type {Set<() => void>} */
const listeners = new Set();
const tell = () => listeners.forEach((listener) => listener());

/**
 * A string is added, a positive number keeps code points and a negative one drops them. The rest is kept.
 * @param {string} text
 * @param {(string | number)[]} edits
 */
function edited(text, edits) {
  const old = [...text];
  let at = 0;
  const pieces = edits.map((edit) => {
    if (typeof edit === "string") return edit;
    at += Math.abs(edit);
    return edit > 0 ? old.slice(at - edit, at).join("") : "";
  });
  return pieces.join("") + old.slice(at).join("");
}

/**
 * Returns false if an earlier update is missing.
 * @param {string | number} mark A new draft's id, or the number of an update to the newest.
 * @param {(string | number)[]} edits
 */
export function updateDraft(mark, edits) {
  if (typeof mark === "string") drafts = [{ id: mark, updates: 0, text: "", shown: NOTHING }, ...drafts.slice(0, 1)];
  else if (mark !== drafts[0]?.updates) return false;
  const [draft] = drafts;
  draft.updates += 1;
  draft.text = edited(draft.text, edits);
  /** @type {import("./types").Draft} */
  const shown = JSON.parse(draft.text);
  draft.shown = { ...shown, html: shown.parts.find((part) => part.html)?.html ?? "" };
  tell();
  return true;
}

/** @param {string} id */
export function showDraft(id) {
  shownId = id;
  tell();
}

/**
 * A stored message's content. It is undefined if it builds on updates that this page did not get.
 * @param {import("./types").Change["add"][number]["content"]} content
 */
export function wholeContent(content) {
  if (typeof content === "string") return content;
  const draft = drafts.find(({ id, updates }) => id === content.draft && updates === content.updates);
  return draft && edited(draft.shown.html, content.edits);
}

/** @param {() => void} listener */
function subscribe(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

const currentDraft = () => drafts.find(({ id }) => id === shownId)?.shown ?? NOTHING;
export const useDraft = () => useSyncExternalStore(subscribe, currentDraft, () => NOTHING);
