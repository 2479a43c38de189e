// Sends each file as soon as it is chosen, so that the message itself only names them.
import { focusInput, sendInput } from "../composer/composer.js";
import { currentView, updateView } from "../view.js";
import { openSession, Refusal, sessionPath } from "./session.js";
import { say, sizeOf } from "./words.js";

/** @typedef {import("../types").Upload} Upload */

/** @type {Map<number, XMLHttpRequest>} */
const requests = new Map();
let lastId = 0;

export function takesFiles() {
  const { look } = currentView();
  return Boolean(look?.inputModes?.length || look?.uploadUnsupportedFiles);
}

/** @param {File[]} files */
export function attach(files, isVoiceNote = false) {
  if (!takesFiles()) return updateView({ trouble: say("files_off") });
  const { look, uploads } = currentView();
  const limit = look?.maxFiles ?? Infinity;
  const room = Math.max(0, limit - uploads.filter(({ problem }) => !problem).length);
  // A voice note ignores the limit on files, since the visitor could not pick it again.
  const taken = isVoiceNote ? files : files.slice(0, room);
  const added = taken.map((file) => ({ id: ++lastId, file, isVoiceNote, percent: 0 }));
  const trouble = taken.length < files.length ? say("files_too_many", { limit }) : "";
  updateView({ uploads: [...uploads, ...added], trouble });
  added.forEach(upload);
  focusInput();
}

/** @param {Upload} entry */
export async function upload({ id, file }) {
  change(id, { percent: 0, problem: "", canRetry: false });
  try {
    check(file);
    await openSession();
    if (!isWanted(id)) return;
    change(id, { stored: await transfer(id, file) });
    if (currentView().sendsAfterUpload) sendInput();
  } catch (error) {
    if (!isWanted(id)) return;
    const known = error instanceof Refusal;
    change(id, { problem: known ? error.message : say("file_failed"), canRetry: !known || error.canRetry });
    // Do not send the waiting message without this file.
    updateView({ sendsAfterUpload: false });
  } finally {
    requests.delete(id);
  }
}

/** @param {Upload} entry */
export function remove({ id }) {
  updateView({ uploads: currentView().uploads.filter((other) => other.id !== id), sendsAfterUpload: false });
  requests.get(id)?.abort();
  focusInput();
}

/** @param {File} file */
function check({ size }) {
  const limit = currentView().look?.maxFileBytes ?? Infinity;
  if (size > limit) throw new Refusal({ error: say("file_too_large", { limit: sizeOf(limit) }), canRetry: false });
  if (!size) throw new Refusal({ error: say("problem_file_empty"), canRetry: false });
}

/** @param {number} id */
const isWanted = (id) => currentView().uploads.some((entry) => entry.id === id);

/**
 * @param {number} id
 * @param {Partial<Upload>} changes
 */
function change(id, changes) {
  updateView({ uploads: currentView().uploads.map((entry) => (entry.id === id ? { ...entry, ...changes } : entry)) });
}

/**
 * XMLHttpRequest, because fetch does not report an upload's progress.
 * @param {number} id
 * @param {File} file
 * @returns {Promise<import("../types").Attached>}
 */
function transfer(id, file) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    requests.set(id, request);
    request.open("POST", `${sessionPath()}/files?${new URLSearchParams({ name: file.name })}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => change(id, { percent: Math.floor((100 * loaded) / total) });
    request.onloadend = () => {
      const { status, response } = request;
      if (status === 200 && response) resolve(response);
      else if (response?.error) reject(new Refusal(response));
      // A reverse proxy has a limit of its own, and answers in HTML.
      else if (status === 413) reject(new Refusal({ error: say("problem_file_too_large"), canRetry: false }));
      else reject(new Error(`The upload ended with status ${status}.`));
    };
    request.send(file);
  });
}
