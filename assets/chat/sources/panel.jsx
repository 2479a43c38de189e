// The passages behind one citation, fetched each time it is opened, since they may have been withdrawn.
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { Markdown } from "../markdown/markdown.js";
import { Icon, IconButton } from "../media/icons.jsx";
import { Refusal, sessionPath } from "../media/session.js";
import { reveal } from "../scroll.js";
import { currentView, useView } from "../view.js";
import "./panel.css";

/**
 * @typedef {object} CitedSource
 * @property {{headings: string, html: string}[]} passages
 * @property {string} note Why some or all of the passages are missing.
 * @property {{url: string, name: string, label: string}[]} files
 * @property {boolean} [canRetry]
 */

const PATIENCE_MS = 15_000;

/**
 * @param {string} messageId
 * @param {number} number
 * @returns {Promise<CitedSource>}
 */
async function fetched(messageId, number) {
  try {
    const address = `${sessionPath()}/messages/${encodeURIComponent(messageId)}/sources/${number}`;
    const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!reply.ok) throw new Refusal(await reply.json());
    return await reply.json();
  } catch (error) {
    const isFinal = error instanceof Refusal && error.canRetry === false;
    return { passages: [], files: [], note: isFinal ? error.message : currentView().strings.source_failed, canRetry: !isFinal };
  }
}

/** @param {{source: import("../types").Cited, messageId: string, onClose: () => void}} props */
export function Panel({ source: { number, title }, messageId, onClose }) {
  const { strings, offline } = useView();
  const panel = useRef(/** @type {HTMLElement | null} */ (null));
  const [found, setFound] = useState(/** @type {CitedSource | null} */ (null));
  const isLoading = !found;

  useEffect(() => void (isLoading && fetched(messageId, number).then(setFound)), [isLoading, messageId, number]);
  useLayoutEffect(() => void panel.current?.focus({ preventScroll: true }), []);
  useLayoutEffect(() => reveal(/** @type {HTMLElement} */ (panel.current)), [found]);

  const onReconnect = useEffectEvent(() => found?.canRetry && setFound(null));
  useEffect(() => void (offline || onReconnect()), [offline]);

  function retry() {
    panel.current?.focus({ preventScroll: true });
    setFound(null);
  }

  /** @param {import("react").KeyboardEvent} event */
  function closeOnEscape(event) {
    if (event.key !== "Escape") return;
    // Otherwise the widget would close too.
    event.stopPropagation();
    onClose();
  }

  return (
    <li className="aivax-cited">
      <section ref={panel} tabIndex={-1} aria-label={title} onKeyDown={closeOnEscape}>
        <header>
          <h3>
            <bdi>{title}</bdi>
          </h3>
          <IconButton name="close" label={strings.source_close} onClick={onClose} />
        </header>
        <p role="status">{found ? found.note : strings.source_loading}</p>
        {found?.passages.map(({ headings, html }, index) => (
          <blockquote key={index}>
            {headings && <small dir="auto">{headings}</small>}
            <Markdown html={html} />
          </blockquote>
        ))}
        {found?.canRetry && (
          <button type="button" className="aivax-button aivax-quiet" onClick={retry}>
            {strings.retry}
          </button>
        )}
        {found?.files.map(({ url, name, label }) => (
          <a key={url} className="aivax-cited-file" href={url} target="_blank" rel="noopener noreferrer">
            <Icon name="file" />
            <span>
              {label} <bdi>{name}</bdi>
            </span>
          </a>
        ))}
      </section>
    </li>
  );
}
