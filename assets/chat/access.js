// Accessibility: the page's language, keyboard focus and screen reader announcements. It also restores the draft.
import { useEffect } from "react";
import { focusInput, placeDraft, restoreDrafts } from "./composer/composer.js";
import { currentView, updateView, useView, watchView } from "./view.js";

// These buttons disappear when pressed, which would lose the keyboard focus.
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
 * Announces each answer once, when it is complete. A loaded history is not announced.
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
  // Removed later, or a screen reader would read it again when moving through the page.
  setTimeout(() => line.remove(), 5000);
}
