// The message box. It is uncontrolled, so typing never involves React or the server.
import { followDraft, keepDraft } from "./draft.js";
import { scrollToEnd } from "../scroll.js";
import { currentView, updateView } from "../view.js";

const input = () => /** @type {HTMLTextAreaElement | null} */ (document.querySelector(".aivax-input"));

// On a touch screen Enter makes a new line, and focus would cover the chat with a keyboard.
const hasKeyboard = () => matchMedia("(hover: hover)").matches;

export function focusInput() {
  if (hasKeyboard()) input()?.focus({ preventScroll: true });
}

function fitInput() {
  const box = input();
  if (!box) return;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

/** @param {string} text */
function setInput(text) {
  const box = input();
  if (box) box.value = text;
  noteInput();
}

export function noteInput() {
  fitInput();
  keepDraft(input()?.value ?? "");
}

/** A draft can arrive before the box is on the page. */
let waitingDraft = "";

export function placeDraft() {
  const box = input();
  if (!box || !waitingDraft) return;
  [box.value, waitingDraft] = [waitingDraft, ""];
  fitInput();
}

export function restoreDrafts() {
  followDraft((text) => {
    const box = input();
    if (box) box.value = text;
    else waitingDraft = text;
    fitInput();
  });
}

/**
 * @param {string} text
 * @param {import("../types").Upload[]} uploads
 * @param {string} id The server stores a message with this id once. crypto.randomUUID is missing on plain http.
 */
export function sendText(text, uploads = [], id = crypto.getRandomValues(new Uint32Array(4)).join("-")) {
  const { outgoing, answering, isPreview } = currentView();
  if (!(text.trim() || uploads.length) || answering || (outgoing && !isPreview)) return false;
  updateView({ outgoing: { id, text: text.trim(), uploads }, trouble: "", isReplaced: false });
  scrollToEnd();
  focusInput();
  return true;
}

export function sendInput() {
  const { uploads } = currentView();
  const sendsAfterUpload = uploads.some(({ stored, problem }) => !stored && !problem);
  updateView({ sendsAfterUpload });
  const ready = uploads.filter(({ stored }) => stored);
  if (sendsAfterUpload || !sendText(input()?.value ?? "", ready)) return;
  setInput("");
  updateView({ uploads: uploads.filter(({ canRetry }) => canRetry) });
}

/**
 * Puts a refused message back, ahead of anything typed since.
 * @param {import("../types").Outgoing} message
 */
export function restoreInput({ text, uploads }) {
  updateView({ uploads: [...uploads, ...currentView().uploads] });
  setInput([text, input()?.value].filter(Boolean).join("\n"));
}

/** @param {import("react").KeyboardEvent} event */
export function sendOnEnter(event) {
  // Safari ends a composition before the Enter that confirms it, and marks that key with 229.
  const composing = event.nativeEvent.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || composing || !hasKeyboard()) return;
  event.preventDefault();
  sendInput();
}
