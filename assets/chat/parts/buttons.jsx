// Quick replies. They follow the answer's last words, and go once the conversation has moved on.
import { createPortal } from "react-dom";
import { sendText } from "../composer/composer.js";
import { useView } from "../view.js";

/** @param {{kind: string}} part */
const isButtons = ({ kind }) => kind === "buttons";

/** @param {{part: import("./types").ButtonsPart}} props */
export function Buttons({ part }) {
  const { bubbles, answering, outgoing } = useView();
  const latest = bubbles.findLast(({ role, author, parts }) => role === "user" || author || parts.some(isButtons));
  const thread = document.querySelector(".aivax-thread");
  if (!thread || answering || outgoing || latest?.parts.findLast(isButtons) !== part) return null;
  return createPortal(
    <div className="aivax-quick-replies" role="group" aria-label={part.words.label}>
      {part.labels.map((label) => (
        <button key={label} type="button" dir="auto" className="aivax-quick-reply" onClick={() => sendText(label)}>
          {label}
        </button>
      ))}
    </div>,
    thread,
  );
}
