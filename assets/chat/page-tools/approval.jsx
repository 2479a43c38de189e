// Asks the visitor before a page tool runs. It takes no focus, so that a stray Enter allows nothing.
import { useEffect, useState } from "react";
import { focusInput } from "../composer/composer.js";
import { useView } from "../view.js";
import "./approval.css";

// A tap that comes sooner was meant for whatever was there before the card.
const SEEN_AFTER_MS = 600;

/**
 * @param {{question: string, label: string, values: Record<string, unknown>, canAllow: boolean,
 *   onAllow: () => void, onDecline: () => void}} props
 */
export function Approval({ question, label, values, canAllow, onAllow, onDecline }) {
  const { strings } = useView();
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSeen(true), SEEN_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  const rows = Object.entries(values);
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
      {rows.length > 0 && (
        <div className="aivax-approval-values" tabIndex={0} role="group" aria-label={label}>
          <dl>
            {rows.map(([name, value]) => (
              <div key={name}>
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
      )}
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
