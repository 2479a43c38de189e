// Shows the server's sanitised HTML. A draft is patched in place, so that its images do not load again, and
// the reader's selection, focus and place in a wide table outlast each update.
import { createElement, useLayoutEffect, useRef, useState } from "react";
import "./markdown.css";
import { currentView } from "../view.js";

const COPIED_MS = 2000;

/** @type {typeof import("./highlight.js") | undefined} */
let highlighter;

/** @param {{html: string}} props */
export function Markdown({ html }) {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const shown = useRef(/** @type {string[]} */ ([]));
  const [loaded, setLoaded] = useState(highlighter);

  useLayoutEffect(() => void (shown.current = []), [loaded]);
  useLayoutEffect(() => {
    const element = /** @type {HTMLElement} */ (root.current);
    const blocks = [...make("template", { innerHTML: html }).content.children];
    const sources = blocks.map((block) => block.outerHTML);
    blocks.forEach((block, index) => {
      if (sources[index] !== shown.current[index]) patch(element, element.children[index], dressed(block));
    });
    while (element.children.length > blocks.length) element.lastChild?.remove();
    shown.current = sources;
    if (!loaded && element.querySelector("code[class]")) {
      // A failed download is ignored, since code without colours is still readable.
      import("./highlight.js").then((module) => setLoaded((highlighter = module))).catch(() => {});
    }
  }, [html, loaded]);

  return createElement("div", { ref: root, className: "aivax-bubble aivax-markdown" });
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

/**
 * Adds what depends on the browser or its language.
 * @param {Element} block
 */
function dressed(block) {
  const { strings } = currentView();
  const holder = make("div", {});
  holder.append(block);
  for (const link of holder.querySelectorAll("a")) link.title ||= link.href;
  for (const code of holder.querySelectorAll("code")) code.dir = "ltr";
  for (const table of holder.querySelectorAll("table")) {
    const scroller = make("div", { className: "aivax-table", tabIndex: 0, role: "group", ariaLabel: strings.table });
    table.replaceWith(scroller);
    scroller.append(table);
  }
  for (const pre of holder.querySelectorAll("pre")) {
    const code = /** @type {Element} */ (pre.firstElementChild);
    const language = code.className.replace("language-", "");
    highlighter?.highlight(code, language);
    Object.assign(pre, { tabIndex: 0, role: "group", ariaLabel: strings.code_block, dir: "ltr" });
    const button = make("button", { className: "aivax-copy-code", textContent: strings.copy_code, onclick: copy });
    button.ariaLive = "polite";
    const bar = make("div", { className: "aivax-code-bar" });
    bar.append(make("span", { textContent: language }), button);
    const frame = make("div", { className: "aivax-code" });
    pre.replaceWith(frame);
    frame.append(bar, pre);
  }
  const outermost = /** @type {HTMLElement} */ (holder.firstElementChild);
  // The server sets the direction of mixed text.
  outermost.dir ||= block.getAttribute("dir") ?? "auto";
  return outermost;
}

/** @param {MouseEvent} event */
async function copy(event) {
  const { strings } = currentView();
  const button = /** @type {HTMLElement} */ (event.currentTarget);
  const code = /** @type {HTMLElement} */ (button.closest(".aivax-code")?.querySelector("code"));
  try {
    // Drop the final newline, which would run the command as soon as it is pasted into a terminal.
    await navigator.clipboard.writeText(code.textContent.replace(/\n$/, ""));
    button.textContent = strings.code_copied;
  } catch {
    // Plain http has no clipboard, and nor has a frame without allow="clipboard-write".
    getSelection()?.selectAllChildren(code);
    button.textContent = document.execCommand("copy") ? strings.code_copied : strings.copy_code_failed;
  }
  setTimeout(() => (button.textContent = strings.copy_code), COPIED_MS);
}

/**
 * Makes `old` look like `fresh`, keeping the nodes that are the same.
 * @param {Node} parent
 * @param {Node | undefined} old
 * @param {Node} fresh
 */
function patch(parent, old, fresh) {
  if (!old) {
    parent.appendChild(fresh);
  } else if (old instanceof Text && fresh instanceof Text && fresh.data.startsWith(old.data)) {
    old.appendData(fresh.data.slice(old.length));
  } else if (!hasSameTag(old, fresh)) {
    parent.replaceChild(fresh, old);
  } else if (!(old instanceof HTMLButtonElement)) {
    const children = [...fresh.childNodes];
    children.forEach((child, index) => patch(old, old.childNodes[index], child));
    while (old.childNodes.length > children.length) old.lastChild?.remove();
  }
}

/** @type {(old: Node, fresh: Node) => boolean} */
const hasSameTag = (old, fresh) =>
  old instanceof HTMLImageElement ? old.isEqualNode(fresh) : old.cloneNode().isEqualNode(fresh.cloneNode());
