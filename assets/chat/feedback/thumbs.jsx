// A thumb shows as pressed at once, and is sent again on each new connection until the server has it.
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { visitorKey } from "../session.js";
import { updateView, useView } from "../view.js";
import "./thumbs.css";

/**
 * @typedef {{rating: string, comment: string}} Opinion
 * @typedef {object} Props
 * @property {string} messageId
 * @property {string} connection
 * @property {Record<string, Opinion>} given
 * @property {{id: string} | null} refusal
 * @property {number} maxLength
 * @property {(key: string, messageId: string, rating: string, comment: string) => void} onRate
 */

const THUMB = "M7.5 10.5H4V20h3.5zm0 0 4-7a2.5 2.5 0 0 1 2.5 3l-.5 3H18a2 2 0 0 1 2 2.4l-1.2 6.5A2 2 0 0 1 16.8 20H7.5";

/** @param {Props} props */
export function Thumbs({ messageId, connection, given, refusal, maxLength, onRate }) {
  const { strings, commentsOn } = useView();
  const [chosen, setChosen] = useState(/** @type {Opinion | null} */ (null));
  const asksWhy = commentsOn === messageId;
  const setAsksWhy = (/** @type {boolean} */ asks) => (asks || asksWhy) && updateView({ commentsOn: asks ? messageId : "" });
  // Kept outside the form, which closes when another answer's form opens.
  const [unsentComment, setUnsentComment] = useState("");
  const pressed = useRef(/** @type {HTMLButtonElement | null} */ (null));
  const stored = given[messageId];
  const rating = (chosen ?? stored)?.rating ?? "";
  const isStored = chosen?.rating === stored?.rating && chosen?.comment === stored?.comment;

  /** @param {Opinion} opinion */
  function choose(opinion) {
    setChosen(opinion);
    onRate(visitorKey() ?? "", messageId, opinion.rating, opinion.comment);
  }
  const resend = useEffectEvent(() => chosen && !isStored && choose(chosen));
  useEffect(() => void resend(), [connection]);

  const onRefusal = useEffectEvent(() => {
    if (refusal?.id !== messageId || !chosen) return;
    setChosen(null);
    setAsksWhy(Boolean(chosen.comment));
    setUnsentComment(chosen.comment);
    updateView({ trouble: strings.feedback_failed });
  });
  useEffect(() => onRefusal(), [refusal]);

  function closeForm() {
    setAsksWhy(false);
    pressed.current?.focus();
  }

  /** @param {import("react").KeyboardEvent} event */
  function closeOnEscape(event) {
    if (!asksWhy || event.key !== "Escape" || event.nativeEvent.isComposing) return;
    event.stopPropagation();
    closeForm();
  }

  /** @param {import("react").FormEvent<HTMLFormElement>} event */
  function sendComment(event) {
    event.preventDefault();
    choose({ rating, comment: `${new FormData(event.currentTarget).get("comment")}`.trim() });
    setUnsentComment("");
    closeForm();
  }

  return (
    <div className="aivax-feedback" onKeyDown={closeOnEscape}>
      {["up", "down"].map((thumb) => (
        <button
          key={thumb}
          type="button"
          className={`aivax-icon-button aivax-thumb aivax-thumb-${thumb}`}
          title={strings[`rate_${thumb}`]}
          aria-label={strings[`rate_${thumb}`]}
          aria-pressed={rating === thumb}
          onClick={(event) => {
            pressed.current = event.currentTarget;
            choose({ rating: rating === thumb ? "" : thumb, comment: "" });
            setAsksWhy(rating !== thumb);
          }}
        >
          <svg className="aivax-icon" viewBox="0 0 24 24" aria-hidden="true">
            <path d={THUMB} />
          </svg>
        </button>
      ))}
      {chosen && (
        <p className="aivax-thanks" role="status">
          {rating && isStored && !asksWhy ? strings.feedback_thanks : ""}
        </p>
      )}
      {asksWhy && (
        <form className="aivax-comment" onSubmit={sendComment} ref={reveal}>
          <textarea
            name="comment"
            rows={2}
            dir="auto"
            maxLength={maxLength}
            value={unsentComment}
            onChange={({ target }) => setUnsentComment(target.value)}
            placeholder={strings.comment_label}
            aria-label={strings.comment_label}
          />
          <button type="button" className="aivax-button aivax-quiet" onClick={closeForm}>
            {strings.comment_skip}
          </button>
          <button className="aivax-button">{strings.comment_send}</button>
        </form>
      )}
    </div>
  );
}

/** @param {HTMLElement | null} form */
function reveal(form) {
  form?.scrollIntoView({ block: "nearest" });
}
