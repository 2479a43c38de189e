// The sources under an answer. One with an address is a link, and one with passages opens them in place.
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { currentView, updateView, useView } from "../view.js";

const loadPanel = () => import("./panel.jsx").catch(() => null);

/** @param {{sources: import("../types").Cited[], messageId: string}} props */
export function Sources({ sources, messageId }) {
  const { strings } = useView();
  const list = useRef(/** @type {HTMLOListElement | null} */ (null));
  const [open, setOpen] = useState(/** @type {{number: number, messageId: string, code: typeof import("./panel.jsx")} | null} */ (null));
  const shown = sources.find(({ number, opens }) => opens && number === open?.number && messageId === open.messageId);
  const anyOpens = sources.some(({ opens }) => opens);

  /** @param {number} number */
  async function show(number) {
    const code = await loadPanel();
    if (code) setOpen({ number, messageId, code });
    else updateView({ trouble: currentView().strings.source_failed });
  }

  function close() {
    list.current?.querySelector(/** @type {"button"} */ ("[aria-expanded=true]"))?.focus();
    setOpen(null);
  }

  // A mark in the text opens its source too, unless the operator's styles hide this list.
  const onMark = useEffectEvent((/** @type {Event} */ { target }) => {
    const number = Number(target instanceof Element && target.closest("sup a:not([href])")?.textContent);
    if (list.current?.offsetParent && sources.some((one) => one.opens && one.number === number)) show(number);
  });
  useEffect(() => {
    if (!anyOpens) return;
    // Fetched before the first press, so that a press while offline can be explained and retried.
    loadPanel();
    const message = list.current?.closest(".aivax-message");
    /** @param {Event} event */
    const listener = (event) => onMark(event);
    message?.addEventListener("click", listener);
    return () => message?.removeEventListener("click", listener);
  }, [anyOpens]);

  return (
    <ol ref={list} className="aivax-sources" aria-label={strings.sources}>
      {sources.map((source) => {
        const { number, title, url, opens } = source;
        const Tag = opens ? "button" : "a";
        const does = opens
          ? { "aria-expanded": source === shown, onClick: () => (source === shown ? close() : show(number)) }
          : { href: url ?? undefined, target: "_blank", rel: "noopener noreferrer nofollow" };
        return (
          <li key={number}>
            <Tag className="aivax-source" {...does}>
              <b>{number}</b>
              <bdi>{title}</bdi>
            </Tag>
          </li>
        );
      })}
      {shown && open && <open.code.Panel key={shown.number} source={shown} messageId={messageId} onClose={close} />}
    </ol>
  );
}
