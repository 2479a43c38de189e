// Runs the operator's `customScripts`, with `AivaxChat` at hand.
import { closeChat, events } from "./host.js";
import { queueText } from "../composer/outbox.js";
import { updateView } from "../view.js";

/** @typedef {(detail: unknown) => void} Listener */

/** @type {WeakMap<Listener, (event: Event) => void>} */
const wrappers = new WeakMap();

/** @param {Listener} listener */
function wrapperOf(listener) {
  const wrapper = wrappers.get(listener) ?? ((event) => listener(/** @type {CustomEvent} */ (event).detail));
  wrappers.set(listener, wrapper);
  return wrapper;
}

/** @param {string} text */
export function runCustomScripts(text) {
  const AivaxChat = {
    send: queueText,
    close: closeChat,
    setContext: (/** @type {string} */ context) => updateView({ context: String(context ?? "") }),
    on: (/** @type {string} */ name, /** @type {Listener} */ listener) =>
      events.addEventListener(name, wrapperOf(listener)),
    off: (/** @type {string} */ name, /** @type {Listener} */ listener) =>
      events.removeEventListener(name, wrapperOf(listener)),
  };
  Object.assign(window, { AivaxChat });
  document.body.append(Object.assign(document.createElement("script"), { text }));
}
