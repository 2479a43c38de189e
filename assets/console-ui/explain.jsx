// What the transcript, an answer's page and the playground need from the browser.
import { memo, useEffect, useId, useRef, useState } from "react";
import { useLocation } from "react-router";

const NEAR_END_PX = 160;
const SETTLING_FRAMES = 4;

/** Messages. Goes to the one that the address names, and follows new ones for a reader at the end.
 * @param {any} props */
export function Thread({ count, children }) {
  const thread = useRef(/** @type {HTMLDivElement | null} */ (null));
  const seen = useRef({ count, last: /** @type {Element | null} */ (null) });
  const { hash } = useLocation();

  useEffect(() => {
    const messages = thread.current?.querySelectorAll("[data-anchor]") ?? [];
    const named = [...messages].findLast((one) => {
      const anchor = one.getAttribute("data-anchor") ?? "";
      return [anchor, encodeURI(anchor)].includes(hash.slice(1));
    });
    named?.setAttribute("aria-current", "true");
    // Its neighbours get their true heights only once they are near the screen, which moves it.
    let framesLeft = SETTLING_FRAMES;
    let frame = requestAnimationFrame(function centre() {
      named?.scrollIntoView({ block: "center" });
      if (named && --framesLeft) frame = requestAnimationFrame(centre);
    });
    return () => {
      cancelAnimationFrame(frame);
      named?.removeAttribute("aria-current");
    };
  }, [hash]);

  useEffect(() => {
    const box = thread.current;
    if (!box) return;
    const formerEnd = seen.current.last?.getBoundingClientRect().bottom ?? 0;
    const isTyping = document.activeElement?.closest(".transcript form");
    if (count > seen.current.count && formerEnd < innerHeight + NEAR_END_PX && !isTyping) {
      box.lastElementChild?.scrollIntoView({ block: "nearest" });
    }
    seen.current = { count, last: box.lastElementChild };
  }, [count]);

  return (
    <div ref={thread} className="card thread">
      {children}
    </div>
  );
}

/** Renders its children again only when one of `inputs` changes, so a note or a new message redraws no other. */
export const Memoised = memo(
  (/** @type {any} */ { children }) => children,
  (before, now) => now.inputs.every((/** @type {unknown} */ one, /** @type {number} */ at) => one === before.inputs[at]),
);

/** Open for as long as it is rendered.
 * @param {any} props */
export function Modal({ title, closeLabel, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="reading" aria-labelledby={id} onClose={() => onClose()}>
      <header>
        <h2 id={id}>{title}</h2>
        <button type="button" className="button" onClick={() => dialog.current?.close()}>
          {closeLabel}
        </button>
      </header>
      {children}
    </dialog>
  );
}

/** A box that keeps its text until the server has taken it, which `accepted` signals by changing.
 * @param {any} props */
export function Composer({ label, action, limit, busy, multiline, accepted, suggestions, onSend }) {
  const [text, setText] = useState("");
  const sent = useRef("");
  const id = useId();
  useEffect(() => setText((now) => (now.startsWith(sent.current) ? now.slice(sent.current.length) : now)), [accepted]);
  /** @param {import("react").SyntheticEvent} event */
  const send = (event) => {
    event.preventDefault();
    if (busy || !text.trim()) return;
    sent.current = text;
    onSend(text);
  };
  const box = {
    "aria-label": label,
    placeholder: label,
    maxLength: limit,
    dir: "auto",
    value: text,
    onChange: (/** @type {any} */ event) => setText(event.target.value),
  };
  /** @param {import("react").KeyboardEvent} event */
  const sendOnEnter = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) send(event);
  };
  return (
    <form className="composer" onSubmit={send}>
      {multiline ? <textarea {...box} rows={2} onKeyDown={sendOnEnter} /> : <input {...box} list={id} />}
      <datalist id={id}>
        {suggestions?.map((/** @type {string} */ one) => (
          <option key={one} value={one} />
        ))}
      </datalist>
      <button className="button" aria-disabled={busy}>
        {action}
      </button>
    </form>
  );
}
