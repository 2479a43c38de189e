// The list that opens over the composer: saved replies after a slash and, in a note, colleagues after an @.
import { useEffect, useEffectEvent, useState } from "react";
import { ask } from "../requests.js";

const MOST_SHOWN = 50;

/** @typedef {{ name: string, text: string }} Option */

/** @param {string} text */
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Names that begin with the query come first, then names that hold it, then texts that do.
 * @type {(options: Option[], query: string) => Option[]} */
function matching(options, query) {
  const wanted = folded(query);
  /** @param {Option} option */
  const rank = ({ name, text }) =>
    [folded(name).startsWith(wanted), folded(name).includes(wanted), folded(text).includes(wanted)].indexOf(true);
  const ranked = options.map((option) => ({ option, place: rank(option) })).filter(({ place }) => place >= 0);
  return ranked.sort((a, b) => a.place - b.place).slice(0, MOST_SHOWN).map(({ option }) => option);
}

/** @param {any} given */
export function useMenu({ text, isNote, colleagues, put, source, words }) {
  // Null while the focus is not in the box.
  const [caret, follow] = useState(/** @type {number | null} */ (null));
  const [dismissed, setDismissed] = useState(-1);
  const [moved, setMoved] = useState({ typed: "", by: 0 });
  const [saved, setSaved] = useState(/** @type {{ replies?: Option[], problem?: string }} */ ({}));
  const [early, setEarly] = useState("");

  const found = (isNote ? /(?<!\S)([/@])([^\s/]*)$/u : /(?<!\S)(\/)([^\s/]*)$/u).exec(text.slice(0, caret ?? 0));
  if (!found && dismissed >= 0) setDismissed(-1);
  const [typed = "", sign = "", query = ""] = found && found.index !== dismissed ? found : [];
  const start = found?.index ?? 0;

  // Fetched at each opening, since the visitor's details and the replies may have changed.
  const wantsSaved = sign === "/";
  useEffect(() => {
    if (!wantsSaved) return;
    const request = new AbortController();
    ask(source, { signal: request.signal }, words.unreachable).then(
      (replies) => request.signal.aborted || setSaved({ replies }),
      (error) => request.signal.aborted || setSaved({ problem: error.message }),
    );
    return () => {
      request.abort();
      setSaved({});
    };
  }, [wantsSaved]);

  const people = colleagues.map((/** @type {string} */ name) => ({ name, text: `@${name} ` }));
  const options = sign ? matching(wantsSaved ? (saved.replies ?? []) : people, query) : [];
  const isLoading = wantsSaved && !saved.replies && !saved.problem;
  const active = moved.typed === typed ? Math.min(moved.by, Math.max(0, options.length - 1)) : 0;
  /** @param {Option} option */
  const pick = (option) => put(start, start + typed.length, option.text);

  // Enter may come before the list does.
  const pickEarly = useEffectEvent(() => {
    if (early && early === typed && options.length) pick(options[0]);
    setEarly("");
  });
  useEffect(() => {
    if (!isLoading) pickEarly();
  }, [isLoading]);

  // In mid-sentence, a slash that matches nothing is only a slash.
  const isOpen = options.length > 0 || (wantsSaved && (isLoading || !query || start === 0));
  return {
    isOpen,
    isLoading,
    problem: saved.problem,
    sign,
    options,
    active,
    pick,
    follow,
    /** Whether the key was for the menu. @param {import("react").KeyboardEvent} event */
    takes(event) {
      if (!isOpen || event.shiftKey) return false;
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step && options.length) setMoved({ typed, by: (active + step + options.length) % options.length });
      else if (event.key === "Escape") setDismissed(start);
      else if (options.length && (event.key === "Enter" || event.key === "Tab")) pick(options[active]);
      else if (event.key === "Enter") setEarly(isLoading ? typed : "");
      else return false;
      event.preventDefault();
      event.stopPropagation();
      return true;
    },
  };
}

/** @param {any} props */
export function Menu({ id, menu, manage, words }) {
  useEffect(() => {
    document.getElementById(`${id}-${menu.active}`)?.scrollIntoView({ block: "nearest" });
  }, [menu.active]);
  if (!menu.isOpen) return null;
  const isSaved = menu.sign === "/";
  const title = isSaved ? words.saved : words.colleagues;
  return (
    <div className="offered" onMouseDown={(event) => event.preventDefault()}>
      <p>
        {title}
        {isSaved && (
          <a href={manage} target="_blank" rel="noreferrer">
            {words.manage}
          </a>
        )}
      </p>
      {menu.options.length ? (
        <ul id={id} role="listbox" aria-label={title} tabIndex={-1}>
          {menu.options.map((/** @type {Option} */ option, /** @type {number} */ index) => (
            <li key={index} id={`${id}-${index}`} role="option" aria-selected={index === menu.active} onClick={() => menu.pick(option)}>
              <b>{menu.sign + option.name}</b> {isSaved && <span dir="auto">{option.text.slice(0, 200)}</span>}
            </li>
          ))}
        </ul>
      ) : (
        <div role="status">{menu.isLoading ? words.loading : (menu.problem ?? words.noSaved)}</div>
      )}
    </div>
  );
}
