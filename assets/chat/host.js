// Talks to the page around the frame: the loader, or the console's live preview.
import { focusInput } from "./composer.js";
import { updateView } from "./view.js";

const loaderOrigin = () => (parent === window ? null : new URLSearchParams(location.search).get("host"));
const ownKeyName = () => `aivax:${location.pathname}`;

/** @param {import("../../widget/widget").FromChat} message */
function tellLoader(message) {
  const origin = loaderOrigin();
  if (origin) parent.postMessage(message, origin);
}

export const closeChat = () => tellLoader({ type: "aivax:close" });

/** @param {string} key */
export function keepKey(key) {
  updateView({ key });
  if (loaderOrigin()) tellLoader({ type: "aivax:visitor", key });
  else localStorage.setItem(ownKeyName(), key);
}

export function forgetKey() {
  updateView({ bubbles: [], uploads: [] });
  keepKey("");
}

export function meetHost() {
  if (/^\/embed\/preview\/?$/.test(location.pathname)) meetConsole();
  else if (loaderOrigin()) meetLoader();
  else updateView({ key: localStorage.getItem(ownKeyName()) ?? "" });
}

function meetLoader() {
  addEventListener("message", (event) => {
    if (event.source !== parent || event.origin !== loaderOrigin()) return;
    /** @type {import("../../widget/widget").ToChat} */
    const message = event.data;
    if (message?.type === "aivax:visitor") updateView({ key: String(message.key) });
    if (message?.type === "aivax:opened") focusInput();
  });
  addEventListener("keydown", (event) => {
    const closesSomethingElse = event.isComposing || document.querySelector(":popover-open, .aivax-recorder");
    if (event.key === "Escape" && !closesSomethingElse) closeChat();
  });
  updateView({ hasLoader: true });
  tellLoader({ type: "aivax:ready" });
}

// This page's frame-ancestors header admits the console alone, so the parent's origin is settled.
function meetConsole() {
  updateView({ isPreview: true });
  if (parent === window) return;
  addEventListener("message", (event) => {
    if (event.source !== parent || event.data?.type !== "aivax:preview") return;
    updateView({ look: { ...event.data.parameters, customScripts: null }, outgoing: null });
  });
  parent.postMessage({ type: "aivax:preview-ready" }, "*");
}
