// Keeps whatever is unsent through a reload or a link: text, files and messages that the server has not
// confirmed. A frame's own storage may be blocked, so in the widget the loader keeps it. A draft carries the
// name of its writer, and is shown to nobody else.
import { currentView, updateView, watchView } from "../view.js";

/** @typedef {import("../types").Upload} Upload */
/** @typedef {Pick<Upload, "isVoiceNote" | "stored" | "problem"> & {name: string, type: string}} KeptUpload */

const loaderOrigin = () => (parent === window ? null : new URLSearchParams(location.search).get("host"));
const ownName = () => `aivax:draft:${location.pathname}`;
/** @type {string | undefined} */
let writer;
let text = "";
/** Another person's stored draft is overwritten only once the current visitor has one of their own. */
let mayReplace = false;
let lastKept = "";
/** @type {(text: string) => void} */
let show = () => {};
// Restored uploads get negative ids, since new uploads count upwards.
let lastUploadId = 0;

/** @param {string} typed */
export function keepDraft(typed) {
  text = typed;
  keep();
}

function keep() {
  const { uploads, outgoing, queued, isReplaced, waitsAfter, isPreview } = currentView();
  if (isPreview || writer === undefined) return;
  mayReplace ||= Boolean(text || uploads.length || outgoing || queued.length || isReplaced);
  const unsent = { uploads: uploads.map(kept), outgoing: outgoing && { ...outgoing, uploads: outgoing.uploads.map(kept) } };
  const record = JSON.stringify([writer, text, { ...unsent, queued, isReplaced, waitsAfter }]);
  if (!mayReplace || record === lastKept) return;
  lastKept = record;
  const origin = loaderOrigin();
  try {
    if (origin) parent.postMessage({ type: "aivax:draft", text: record }, origin);
    else sessionStorage.setItem(ownName(), record);
  } catch {
    // Storage is full.
  }
}

/**
 * What is stored of an upload. The server has a finished one; of any other, only the name survives.
 * @param {Upload} upload
 * @returns {KeptUpload}
 */
function kept({ file: { name, type }, isVoiceNote, stored, problem, canRetry }) {
  if (stored) return { name, type, isVoiceNote, stored };
  return { name, type, isVoiceNote, problem: (!canRetry && problem) || currentView().strings.file_lost };
}

/** @type {(upload: KeptUpload) => Upload} */
const revived = ({ name, type, ...rest }) => ({ ...rest, id: --lastUploadId, file: new File([], name, { type }), percent: 100 });

/** @param {string} record */
function parsed(record) {
  try {
    const found = JSON.parse(record);
    if (Array.isArray(found)) return found;
  } catch {
    // It is empty, or the bare text that an earlier version kept.
  }
  return record ? ["", record] : [];
}

/**
 * @param {string} person
 * @param {string} record
 */
function restore(person, record) {
  const [owner = person, ...theirs] = parsed(record);
  mayReplace = owner === person;
  const [typed = "", rest = {}] = mayReplace ? theirs : [];
  const { uploads = [], outgoing, queued = [], isReplaced = false, waitsAfter = null } = rest;
  updateView({
    uploads: uploads.map(revived),
    outgoing: outgoing ? { ...outgoing, uploads: outgoing.uploads.map(revived) } : null,
    queued,
    isReplaced,
    waitsAfter,
  });
  show(typed);
  [writer, text, lastKept] = [person, typed, ""];
  keep();
}

/** @param {(text: string) => void} showText Called at the start, and whenever the person changes. */
export function followDraft(showText) {
  show = showText;
  watchView(keep);
  if (!loaderOrigin() && !currentView().isPreview) restore("", sessionStorage.getItem(ownName()) ?? "");
}

/**
 * @param {{person: string, draft: string, someoneLeft?: boolean}} visitor From the loader.
 * @param {() => void} meet Changes the view to this visitor's. Nothing is kept meanwhile, under either name.
 */
export function meetWriter({ person, draft, someoneLeft }, meet) {
  if (person === writer && !someoneLeft) return meet();
  writer = undefined;
  meet();
  restore(person, draft ?? "");
}
