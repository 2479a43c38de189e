// The frame of a large editor: groups of fields, the save bar, and a pane beside the form.
// Python's side is ui/console/forms/layouts.py.
import { Children, useContext, useEffect, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { useLocation } from "react-router";
import { DraftContext, valueAt } from "./draft.jsx";
import "./sections.css";

/** A card of fields that folds. It opens when a field in it is refused, or the address ends in its `anchor`.
 * `counted` is the path of a list.
 * @param {any} props */
export function Group({ title, anchor, about, counted, mark, startsOpen, children }) {
  const card = useRef(/** @type {HTMLDetailsElement | null} */ (null));
  const { values } = useContext(DraftContext);
  const count = counted ? valueAt(values, counted)?.length : 0;
  const [glyph, ...fields] = Children.toArray(children);
  useEffect(() => {
    const details = card.current;
    const reveal = () => details?.setAttribute("open", "");
    details?.addEventListener("reveal", reveal);
    return () => details?.removeEventListener("reveal", reveal);
  }, []);
  const { hash, key: visit } = useLocation();
  useEffect(() => {
    if (hash !== `#${anchor}`) return;
    const frame = requestAnimationFrame(() => {
      // Its tab must be showing before it can take the focus.
      flushSync(() => card.current?.dispatchEvent(new Event("reveal", { bubbles: true })));
      card.current?.querySelector("summary")?.focus({ preventScroll: true });
      card.current?.scrollIntoView({ block: "nearest" });
    });
    return () => cancelAnimationFrame(frame);
  }, [anchor, hash, visit]);
  return (
    <details ref={card} className="card group" data-group={title} open={startsOpen}>
      <summary>
        {glyph}
        <div>
          <h2>{title}</h2>
          <p className="muted">{about}</p>
        </div>
        {mark && <span className="badge warn">{mark}</span>}
        {count > 0 && <span className="badge">{count}</span>}
      </summary>
      {fields}
    </details>
  );
}

/** Docked below the page, which is shortened by the bar's height so that nothing lies under it.
 * @param {any} props */
export function SaveBar({ children }) {
  const bar = useRef(/** @type {HTMLDivElement | null} */ (null));
  const { dirty } = useContext(DraftContext);
  useLayoutEffect(() => {
    const { style } = document.documentElement;
    const observer = new ResizeObserver(() => style.setProperty("--savebar", `${bar.current?.offsetHeight ?? 0}px`));
    if (bar.current) observer.observe(bar.current);
    return () => {
      observer.disconnect();
      style.removeProperty("--savebar");
    };
  }, []);
  return (
    <div ref={bar} className={dirty ? "savebar unsaved" : "savebar"}>
      {children}
    </div>
  );
}

/** A form and a pane. A wide screen shows both, and a narrow one whichever of `labels` is chosen.
 * @param {any} props */
export function Workbench({ labels, children }) {
  const [shown, setShown] = useState(0);
  const [form, pane] = Children.toArray(children);
  const { hash, key: visit } = useLocation();
  // An address that names a card is about the form.
  useEffect(() => void (hash && setShown(0)), [hash, visit]);
  return (
    <div className="workbench stack" data-shown={shown ? "pane" : "form"}>
      <div className="sides">
        {labels.map((/** @type {string} */ label, /** @type {number} */ index) => (
          <button key={index} type="button" aria-pressed={index === shown} onClick={() => setShown(index)}>
            {label}
          </button>
        ))}
      </div>
      {form}
      <aside className="pane" aria-label={labels[1]}>
        {pane}
      </aside>
    </div>
  );
}
