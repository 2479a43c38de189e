// The reader's language and time zone. Pages read the global, and handlers the cookies (ui/console/language.py).
export const LANGUAGES = { en: "English", pt: "Português" };

const YEAR_SECONDS = 365 * 24 * 3600;
const CHOICE = "aivax-console-language";
const browser = globalThis.document ? navigator.languages : [];
const chosen = globalThis.document ? localStorage.getItem(CHOICE) : null;

export const language = [chosen ?? "", ...browser].map((tag) => tag.split("-")[0]).find((tag) => tag in LANGUAGES) ?? "en";

/** For dates and numbers: the browser's own variant of the language, if it has one. */
export const locale = browser.find((tag) => tag.split("-")[0] === language) ?? language;

/** Sets a persistent cookie, because on a later visit the socket opens before this module has run.
 * @type {(name: string, value: string) => void} */
function tellServer(name, value) {
  document.cookie = `${name}=${value}; path=/; samesite=strict; max-age=${YEAR_SECONDS}`;
}

/** A socket reads its cookies once, so a new language needs a new page.
 * @param {string} next */
export function chooseLanguage(next) {
  localStorage.setItem(CHOICE, next);
  tellServer("aivax_language", next);
  location.reload();
}

if (globalThis.document) {
  Object.assign(globalThis, { aivaxInPortuguese: language === "pt" });
  document.documentElement.lang = language;
  tellServer("aivax_language", language);
  tellServer("aivax_zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
}
