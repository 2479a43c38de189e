// A reply drafted by the gateway. It goes into an empty box, and otherwise waits beside what was typed.
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { ask } from "../requests.js";

/** @typedef {{ isBusy?: boolean, problem?: string, text?: string, sources?: { title: string, url: string | null }[] }} Shown */

/** @type {(url: string, words: any, isBoxEmpty: boolean, add: (text: string) => void) => any} */
export function useSuggestion(url, words, isBoxEmpty, add) {
  const [shown, setShown] = useState(/** @type {Shown} */ ({}));
  const request = useRef(/** @type {AbortController | null} */ (null));
  useEffect(() => () => request.current?.abort(), []);
  const use = () => {
    add(shown.text ?? "");
    setShown({ sources: shown.sources });
  };
  const arrive = useEffectEvent(() => isBoxEmpty && use());
  useEffect(() => {
    if (shown.text) arrive();
  }, [shown.text]);
  return {
    ...shown,
    use,
    ask() {
      if (shown.isBusy) return;
      const { signal } = (request.current = new AbortController());
      setShown({ isBusy: true });
      ask(url, { method: "POST", signal }, words.unreachable).then(
        (drafted) => signal.aborted || setShown(drafted),
        (error) => signal.aborted || setShown({ problem: error.message }),
      );
    },
    dismiss() {
      request.current?.abort();
      setShown({});
    },
    forgetSources: () => shown.isBusy || shown.text || setShown({}),
  };
}

/** @param {any} props */
export function Suggestion({ suggestion, words }) {
  /** @type {Shown} */
  const { isBusy, problem, text, sources } = suggestion;
  if (!isBusy && !problem && !sources) return null;
  return (
    <div className="suggested" role="status">
      <div>
        {isBusy && <p className="drafting">{words.drafting}</p>}
        {problem && <p className="error">{problem}</p>}
        {text && (
          <p className="text" dir="auto" tabIndex={0}>
            {text}
          </p>
        )}
        {sources && (
          <p className="cited">
            {sources.length ? words.draftedFrom : words.draftedFromNothing}{" "}
            {sources.map(({ title, url }, index) => (
              <a key={index} href={url ?? undefined} target="_blank" rel="noreferrer">
                {title}
              </a>
            ))}
          </p>
        )}
      </div>
      {text && (
        <button type="button" className="button" onClick={suggestion.use}>
          {words.addToReply}
        </button>
      )}
      <button type="button" className="dismiss" aria-label={words.dismiss} onClick={suggestion.dismiss}>
        ×
      </button>
    </div>
  );
}
