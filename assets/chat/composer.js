// The text box belongs to the browser: typing never involves React or the server.
import { scrollToEnd } from "./scroll.js";
import { currentView, updateView } from "./view.js";

const input = () => /** @type {HTMLTextAreaElement | null} */ (document.querySelector(".aivax-input"));

// On a touch screen Enter makes a new line, and focus would cover the chat with a keyboard.
const hasKeyboard = () => matchMedia("(hover: hover)").matches;

export function focusInput() {
  if (hasKeyboard()) input()?.focus({ preventScroll: true });
}

export function fitInput() {
  const box = input();
  if (!box) return;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

/** @param {string} text */
function setInput(text) {
  const box = input();
  if (box) box.value = text;
  fitInput();
}

/** @param {string} text */
export function sendText(text) {
  const { outgoing, answering, isPreview } = currentView();
  if (!text.trim() || answering || (outgoing && !isPreview)) return false;
  // crypto.randomUUID is missing on plain http.
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  updateView({ outgoing: { id, text: text.trim() } });
  scrollToEnd();
  focusInput();
  return true;
}

export function sendInput() {
  if (sendText(input()?.value ?? "")) setInput("");
}

/**
 * Puts a refused message back, ahead of anything typed since.
 * @param {string} text
 */
export function restoreInput(text) {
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
