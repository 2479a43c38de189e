// The page's language and draft, and what keyboards and screen readers need.
import { useEffect } from "react";
import { focusInput, placeDraft, restoreDrafts } from "./composer/composer.js";
import { currentView, updateView, useView, watchView } from "./view.js";

// These leave the page once pressed, and would take the focus with them.
const FLEETING = ".aivax-jump, .aivax-stop, .aivax-regenerate, .aivax-start-over, .aivax-person, .aivax-notice button";

export function Access() {
  const { strings, look, isPreview } = useView();
  useEffect(() => {
    if (strings.language) Object.assign(document.documentElement, { lang: strings.language, dir: strings.direction });
  }, [strings]);

  const previewed = isPreview && look ? (look.languageCode ?? "") : null;
  const hasStrings = Boolean(strings.language);
  useEffect(() => {
    if (previewed === null || !hasStrings) return;
    fetch(`/embed/preview/strings.json?${new URLSearchParams({ language: previewed })}`)
      .then(async (reply) => updateView({ strings: await reply.json() }))
      .catch(() => null);
  }, [previewed, hasStrings]);

  useEffect(() => {
    addEventListener("click", keepFocus);
    return () => removeEventListener("click", keepFocus);
  }, []);
  useEffect(() => watchView(announceAnswers), []);
  useEffect(restoreDrafts, []);
  useEffect(placeDraft, [hasStrings]);
  return null;
}

/** @param {Event} event */
function keepFocus({ target }) {
  if (target instanceof Element && target.closest(FLEETING)) focusInput();
}

/**
 * Says each answer once, when it is whole. A history that has only been loaded is not said.
 * @param {import("./types").View} before
 */
function announceAnswers(before) {
  const { bubbles } = currentView();
  if (bubbles === before.bubbles) return;
  if (!bubbles.length) return document.querySelector(".aivax-announcer")?.replaceChildren();
  const known = new Set(before.bubbles.map(({ id }) => id)).add(before.outgoing?.id ?? "");
  if (!known.has(bubbles[0].id)) return;
  for (const { id, role, author, content } of bubbles) {
    if (role === "user" || !content || known.has(id)) continue;
    const { body } = new DOMParser().parseFromString(content, "text/html");
    body.querySelectorAll("button").forEach((button) => button.remove());
    announce(role === "notice" ? content : [author, body.textContent].filter(Boolean).join(": "));
  }
}

/** @param {string} textContent */
export function announce(textContent) {
  const line = Object.assign(document.createElement("p"), { textContent });
  document.querySelector(".aivax-announcer")?.append(line);
  // Left there, it would be met again by someone reading through the page.
  setTimeout(() => line.remove(), 5000);
}
