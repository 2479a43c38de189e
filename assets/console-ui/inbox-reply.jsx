// A reply stays in its box, across pages and reloads too, until the server has stored it.
import { useEffect, useRef, useState } from "react";

// crypto.randomUUID is missing on plain http.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {any} props */
export function ReplyBox({ sessionId, sent, maxLength, words, onReply }) {
  const name = `aivax:inbox:reply:${sessionId}`;
  const [text, setText] = useState(() => sessionStorage.getItem(name) ?? "");
  const sending = useRef({ key: "", text: "" });
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const hasKeyboard = matchMedia("(hover: hover)").matches;

  useEffect(() => (text ? sessionStorage.setItem(name, text) : sessionStorage.removeItem(name)), [text]);
  useEffect(() => void (hasKeyboard && box.current?.focus()), []);
  useEffect(() => {
    const stored = sending.current;
    if (!sent || sent !== stored.key) return;
    sending.current = { key: "", text: "" };
    // What was typed meanwhile stays.
    setText((now) => (now.startsWith(stored.text) ? now.slice(stored.text.length) : now));
  }, [sent]);

  /** @param {import("react").SyntheticEvent} event */
  function send(event) {
    event.preventDefault();
    if (!text.trim()) return;
    if (sending.current.text !== text) sending.current = { key: newKey(), text };
    onReply(sessionId, text, sending.current.key);
  }

  /** @param {import("react").KeyboardEvent} event */
  function sendOnEnter(event) {
    const composing = event.nativeEvent.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !composing && hasKeyboard) send(event);
  }

  return (
    <form onSubmit={send}>
      <textarea
        ref={box}
        rows={1}
        dir="auto"
        value={text}
        aria-label={words.label}
        aria-invalid={text.length > maxLength}
        placeholder={words.hint}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={sendOnEnter}
      />
      <button className="button primary">{words.send}</button>
    </form>
  );
}
