// Keeps unsent text through a reload. A frame's own storage may be blocked, so in the widget the loader
// keeps it. A draft carries the name of its writer, and is shown to nobody else.
import { currentView } from "./view.js";

const loaderOrigin = () => (parent === window ? null : new URLSearchParams(location.search).get("host"));
const ownName = () => `aivax:draft:${location.pathname}`;
/** @type {string | undefined} */
let writer;
let isKept = false;

/** @param {string} text */
export function keepDraft(text) {
  if (currentView().isPreview) return;
  const origin = loaderOrigin();
  isKept = true;
  try {
    if (!origin) sessionStorage.setItem(ownName(), text);
    else if (writer !== undefined) parent.postMessage({ type: "aivax:draft", text: JSON.stringify([writer, text]) }, origin);
  } catch {
    // Storage is full.
  }
}

/** @param {(text: string) => void} show Called at the start, and whenever the person changes. */
export function followDraft(show) {
  if (!loaderOrigin()) return show(sessionStorage.getItem(ownName()) ?? "");
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== parent || origin !== loaderOrigin() || data?.type !== "aivax:visitor") return;
    const wasDropped = isKept && !data.draft;
    if (data.person === writer && !wasDropped) return;
    const [owner, text] = JSON.parse(data.draft || "[]");
    writer = data.person;
    isKept = Boolean(data.draft);
    show(text && owner === writer ? text : "");
  });
}
