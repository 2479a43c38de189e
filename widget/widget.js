// The loader that host pages include. It makes one widget for each client, however often it is included.
import { createWidget } from "./api.js";
import { need } from "./need.js";

/** @param {HTMLScriptElement} script */
function include(script) {
  const tag = { ...script.dataset };
  const talkUrl = tag.talkUrl?.trim();
  const id = talkUrl || tag.client?.trim();
  need(id, "the script tag needs data-client or data-talk-url.");
  const chatUrl = new URL(talkUrl || `/embed/${encodeURIComponent(id)}`, script.src);
  const page = chatUrl.origin + chatUrl.pathname.replace(/\/$/, "");

  // Each tag runs its own copy of this script, so what they share lives on the window.
  const shared = /** @type {{aivaxWidgets?: import("./api.js").Widgets}} */ (window);
  const all = (shared.aivaxWidgets ??= new Map());
  const known = all.get(id);
  if (known) return known.include(tag.identity);

  const created = createWidget(id, page, { ...tag, talkUrl }, all);
  all.set(id, created);
  window.Aivax = [...all.values()][0].widget;
  created.include(tag.identity);
  dispatchEvent(new CustomEvent("aivax:ready", { detail: created.widget }));
}

const script = /** @type {HTMLScriptElement} */ (document.currentScript);
// A component that unmounts while the script is on its way removes the tag, but the script still runs.
if (script.isConnected) include(script);
