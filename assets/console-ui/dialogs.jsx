// Confirmation dialogs, for actions that destroy something.
import { useEffect, useId, useRef, useState } from "react";

const READING_MS = 700;

/** Open for as long as it is rendered. Cancel has the focus.
 * An `unannounced` one opens a while after a click, perhaps under the next click, so it ignores an instant confirm.
 * @param {any} props */
export function Question({ question, subject, consequence, label, cancelLabel, unannounced, onConfirm, onClose }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const [isEarly, setEarly] = useState(!!unannounced);
  const id = useId();
  useEffect(() => {
    dialog.current?.showModal();
    const timer = setTimeout(() => setEarly(false), READING_MS);
    return () => clearTimeout(timer);
  }, []);
  const close = () => dialog.current?.close();
  return (
    <dialog ref={dialog} className="question" aria-labelledby={id} aria-describedby={`${id}about`} onClose={onClose}>
      <h2 id={id}>{question}</h2>
      <div id={`${id}about`}>
        {subject && <blockquote dir="auto">{subject}</blockquote>}
        <p className="muted">{consequence}</p>
      </div>
      <div className="actions">
        <button type="button" className="button" onClick={close}>
          {cancelLabel}
        </button>
        <button type="button" className="button destructive" disabled={isEarly} onClick={() => (close(), onConfirm())}>
          {label}
        </button>
      </div>
    </dialog>
  );
}

/** A button that asks before it acts. With `children` it shows those, and is named `name`.
 * @param {any} props */
export function Confirm({ name, className, children, ...question }) {
  // The question is copied when the dialog opens, since a refreshing list may give this button to another row.
  const [asked, setAsked] = useState(/** @type {any} */ (null));
  // Close if a late reply has changed the page's record, since the server would act on the new one.
  if (asked && asked.question !== question.question) setAsked(null);
  return (
    <>
      <button type="button" className={className ?? "button danger"} aria-label={name} onClick={() => setAsked(question)}>
        {children ?? question.label}
      </button>
      {asked && <Question {...asked} onClose={() => setAsked(null)} />}
    </>
  );
}
