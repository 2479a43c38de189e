// Asks the visitor before a page tool or an action runs. It takes no focus, so that a stray Enter allows nothing.
import { useEffect, useState } from "react";
import { focusInput } from "../composer/composer.js";
import { useView } from "../view.js";
import "./approval.css";

// A tap that comes sooner was meant for whatever was there before the card.
const SEEN_AFTER_MS = 600;

/**
 * @param {{question: string, label: string, rows: [string, unknown][], canAllow: boolean,
 *   onAllow: () => void, onDecline: () => void}} props
 */
export function Approval({ question, label, rows, canAllow, onAllow, onDecline }) {
  const { strings } = useView();
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSeen(true), SEEN_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  const decide = (/** @type {() => void} */ decision) => () => {
    decision();
    focusInput();
  };
  return (
    <div className="aivax-approval" role="group" aria-labelledby="aivax-approval-question">
      <div role="alert">
        <p id="aivax-approval-question" className="aivax-approval-question">
          <bdi>{question || strings.approval_title}</bdi>
        </p>
        <p className="aivax-approval-tool">
          <bdi>{label}</bdi>
        </p>
      </div>
      <Values label={label} rows={rows} />
      <div className="aivax-approval-choices">
        <button type="button" className="aivax-button aivax-quiet" disabled={!isSeen} onClick={decide(onDecline)}>
          {strings.approval_decline}
        </button>
        <button type="button" className="aivax-button" disabled={!canAllow || !isSeen} onClick={decide(onAllow)}>
          {strings.approval_allow}
        </button>
      </div>
    </div>
  );
}

/** @param {{label: string, rows: [string, unknown][]}} props */
export function Values({ label, rows }) {
  if (!rows.length) return null;
  return (
    <div className="aivax-approval-values" tabIndex={0} role="group" aria-label={label}>
      <dl>
        {rows.map(([name, value], index) => (
          <div key={index}>
            <dt>
              <bdi>{name.replaceAll("_", " ")}</bdi>
            </dt>
            <dd>
              <bdi>{typeof value === "string" ? value : JSON.stringify(value)}</bdi>
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
