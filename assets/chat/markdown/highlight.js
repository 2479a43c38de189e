// Fetched when an answer first holds code in a named language.
import hljs from "highlight.js/lib/common";
import "./highlight.css";

const MAX_CHARACTERS = 20_000;

/**
 * @param {Element} code
 * @param {string} language
 */
export function highlight(code, language) {
  const text = code.textContent;
  if (text.length > MAX_CHARACTERS || !hljs.getLanguage(language)) return;
  code.innerHTML = hljs.highlight(text, { language, ignoreIllegals: true }).value;
}
