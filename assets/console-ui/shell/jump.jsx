// The quick jump: its button, its key and its dialog.
import { useEffect, useId, useLayoutEffect, useRef, useState } from "react";
import { Link, useLocation } from "react-router";
import { useResults } from "./results.js";
import "./jump.css";

const MOST_SHOWN = 50;
// On a Mac, Ctrl+K deletes the rest of a line.
const isMac = () => /Mac|iPhone|iPad/.test(navigator.userAgent);

/** @param {any} props */
export function Jump(props) {
  const [isOpen, setOpen] = useState(false);
  // Known only in the browser, and the page is prerendered.
  const [onMac, setOnMac] = useState(false);
  useEffect(() => {
    setOnMac(isMac());
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (!(isMac() ? event.metaKey : event.ctrlKey) || event.altKey || event.shiftKey || event.key.toLowerCase() !== "k") return;
      event.preventDefault();
      if (event.repeat) return;
      const open = /** @type {HTMLDialogElement | null} */ (document.querySelector("dialog[open]"));
      if (!open) setOpen(true);
      else if (open.matches(".jump")) open.close();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  const keys = onMac ? "⌘K" : "Ctrl K";
  return (
    <>
      <button
        type="button"
        className="jump-button"
        title={`${props.words.jump} (${keys})`}
        aria-haspopup="dialog"
        aria-keyshortcuts={onMac ? "Meta+K" : "Control+K"}
        onClick={() => setOpen(true)}
      >
        {props.icons.search}
        <span>{props.words.jump}</span>
        <kbd aria-hidden="true">{keys}</kbd>
      </button>
      {isOpen && <JumpDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

/** Open for as long as it is rendered. The browser gives the focus back when it closes.
 * @param {any} props */
function JumpDialog({ source, conversations, limit, words, icons, onClose }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const box = useRef(/** @type {HTMLInputElement | null} */ (null));
  const id = useId();
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState(0);
  // Enter waits for results that are still on their way.
  const [isEntered, setEntered] = useState(false);
  const { found, isId, isLoading, problem, retry } = useResults(source, typed, words.unreachable);

  const text = typed.trim();
  const search = { title: `${words.searchFor} “${text}”`, glyph: "search", to: `${conversations}?${new URLSearchParams({ q: text })}` };
  const results = [...found.slice(0, MOST_SHOWN), ...(text && !isLoading ? [search] : [])];
  const active = Math.min(chosen, results.length - 1);
  const activeId = active < 0 ? undefined : `${id}option${active}`;
  const close = () => dialog.current?.close();

  // Before the next key arrives, which the inbox would take for a shortcut.
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
    if (!isEntered || isLoading) return;
    setEntered(false);
    if (activeId) document.getElementById(activeId)?.click();
  }, [isEntered, isLoading, activeId]);

  /** @param {number} index */
  const choose = (index) => {
    setChosen(index);
    document.getElementById(`${id}option${index}`)?.scrollIntoView({ block: "nearest" });
  };
  /** @param {import("react").KeyboardEvent} event */
  const onKeyDown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (!step) setEntered(true);
    else if (results.length) choose((active + step + results.length) % results.length);
  };
  /** @param {import("react").ChangeEvent<HTMLInputElement>} event */
  const onChange = (event) => {
    setTyped(event.target.value);
    setEntered(false);
    choose(0);
  };
  // The second half of a double click on the button lands on the backdrop.
  /** @param {import("react").MouseEvent} event */
  const onBackdrop = (event) => event.target === dialog.current && (event.detail > 1 ? box.current?.focus() : close());

  const nothing = isId ? words.noSuchId : words.nothing;
  const notice = problem ?? (isLoading ? words.loading : !found.length && nothing);
  const footnote = typed.length >= limit ? words.full : found.length > MOST_SHOWN && words.more;
  return (
    <dialog ref={dialog} className="jump" aria-label={words.jump} onClose={onClose} onClick={onBackdrop}>
      <header>
        {icons.search}
        <input
          ref={box}
          role="combobox"
          aria-label={words.jump}
          aria-autocomplete="list"
          aria-expanded={results.length > 0}
          aria-controls={`${id}list`}
          aria-activedescendant={activeId}
          placeholder={words.hint}
          maxLength={limit}
          dir="auto"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          enterKeyHint="go"
          value={typed}
          onChange={onChange}
          onKeyDown={onKeyDown}
        />
        <button type="button" className="button ghost" onClick={close}>
          {words.close}
        </button>
      </header>
      <div className={notice ? "notice" : "spoken"}>
        <p role="status">{notice || words.count.replace("#", found.length)}</p>
        {problem && (
          <button type="button" className="button" onClick={() => (retry(), box.current?.focus())}>
            {words.retry}
          </button>
        )}
      </div>
      <div id={`${id}list`} role="listbox" aria-label={words.results} tabIndex={-1} hidden={!results.length}>
        {results.map((result, index) => (
          <Option key={index} id={`${id}option${index}`} {...{ result, icons }} isActive={index === active} onPoint={() => setChosen(index)} onGo={close} />
        ))}
      </div>
      <footer>
        <p aria-hidden="true">
          <kbd>↑</kbd> <kbd>↓</kbd> {words.move} <kbd>↵</kbd> {words.open}
        </p>
        <p aria-live="polite">{footnote}</p>
      </footer>
    </dialog>
  );
}

/** A real link, so that it asks about unsaved work and opens in a new tab as any other does.
 * @param {any} props */
function Option({ id, result, icons, isActive, onPoint, onGo }) {
  const { pathname, search } = useLocation();
  // A move within the page loses nothing, and a form asks no question about a replaced address.
  const staysHere = result.to.split("#")[0] === pathname.replace(/\/$/, "") + search;
  return (
    <Link id={id} to={result.to} replace={staysHere} role="option" aria-selected={isActive} tabIndex={-1} onMouseMove={onPoint} onClick={onGo}>
      {icons[result.glyph]}
      <bdi>{result.title}</bdi> {result.detail && <bdi className="muted">{result.detail}</bdi>}
    </Link>
  );
}
