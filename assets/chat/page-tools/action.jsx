// An action of the server in an answer: the card that asks for approval, and then what came of it.
import { useView } from "../view.js";
import { Approval, Values } from "./approval.jsx";

/** @param {import("../types").ActionProps} props */
export function Action({ part: { id, headline, values, status, label }, onDecide }) {
  const { offline, isSynced } = useView();
  if (status === "pending") {
    return (
      <Approval
        key={id}
        question=""
        label={headline}
        rows={values}
        canAllow={isSynced && !offline}
        onAllow={() => onDecide(id, true)}
        onDecline={() => onDecide(id, false)}
      />
    );
  }
  return (
    <div className="aivax-approval aivax-decided" role="group" aria-label={headline} data-status={status}>
      <p className="aivax-approval-question">
        <bdi>{headline}</bdi>
      </p>
      <Values label={headline} rows={values} />
      <p className="aivax-approval-outcome" role="status">
        {label}
      </p>
    </div>
  );
}
