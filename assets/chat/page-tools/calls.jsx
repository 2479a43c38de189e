// Takes a call through its life in this tab: claimed, confirmed, run by the host page, answered.
import { useEffect, useEffectEvent, useLayoutEffect, useState } from "react";
import { events, tellLoader } from "../host.js";
import { visitorKey } from "../session.js";
import { updateView, useView } from "../view.js";
import { pageForServer, TAB } from "../visitor.js";
import { Approval } from "./approval.jsx";

const CONFIRM_SECONDS = 300;
// A little more than the loader allows, for a host page that has stopped listening.
const RUN_SECONDS = 35;

/** @typedef {import("../types").Outcome} Outcome */
/** @typedef {{id: string, phase: "asking" | "running" | "done", outcome?: Outcome}} Run */

const sessionKey = () => visitorKey() ?? "";

/** @param {import("../types").PageToolsProps} props */
export function Calls({ connection, call, granted, onClaim, onAnswer }) {
  const { tools, isSynced, offline } = useView();
  // It outlives a lost connection, so a call that is granted again is not run again.
  const [run, setRun] = useState(/** @type {Run | null} */ (null));
  const offered = isSynced ? call : null;
  const tool = tools.find(({ name }) => name === offered?.name);
  const mine = run?.id === offered?.id ? run : null;
  const wantedId = connection && (tool || mine) ? offered?.id : undefined;

  /** @type {(id: string, text: string, failed?: boolean) => void} */
  const finish = (id, text, failed = true) =>
    setRun((now) => (now?.id === id && now.phase !== "done" ? { id, phase: "done", outcome: { text, failed } } : now));

  function start() {
    if (!granted) return;
    setRun({ id: granted.id, phase: "running" });
    tellLoader({ type: "aivax:tool-call", ...granted, arguments: JSON.parse(granted.arguments) });
  }

  const claim = useEffectEvent(() => wantedId && onClaim(sessionKey(), wantedId, TAB));
  useEffect(() => void claim(), [wantedId, connection]);

  const grantedId = granted?.id === offered?.id ? granted?.id : undefined;
  const begin = useEffectEvent(() => {
    if (!grantedId || mine) return;
    if (!tool) setRun({ id: grantedId, phase: "done", outcome: { text: "the page no longer has this tool.", failed: true } });
    else if (tool.confirm) setRun({ id: grantedId, phase: "asking" });
    else start();
  });
  useEffect(() => begin(), [grantedId]);

  useEffect(() => {
    /** @param {Event} event */
    function take(event) {
      const { id, result, error } = /** @type {CustomEvent} */ (event).detail;
      const given = error ?? result ?? "";
      // Cut just past the server's limit, which it then names.
      finish(id, (typeof given === "string" ? given : JSON.stringify(given)).slice(0, 128_001), error != null);
    }
    events.addEventListener("tool-result", take);
    return () => events.removeEventListener("tool-result", take);
  }, []);

  useEffect(() => {
    if (!run || run.phase === "done") return;
    const isAsking = run.phase === "asking";
    const reason = isAsking ? "the visitor did not confirm in time. It did not run." : "the tool took too long.";
    const timer = setTimeout(() => finish(run.id, reason), (isAsking ? CONFIRM_SECONDS : RUN_SECONDS) * 1000);
    return () => clearTimeout(timer);
  }, [run]);

  const outcome = mine?.outcome;
  const answer = useEffectEvent(() => mine && outcome && onAnswer(sessionKey(), mine.id, outcome, pageForServer()));
  useEffect(() => void answer(), [outcome, connection]);

  const isAsking = mine?.phase === "asking" && Boolean(grantedId);
  useLayoutEffect(() => updateView({ isAsking }), [isAsking]);
  if (!isAsking || !granted || !offered) return null;
  return (
    <Approval
      question={typeof tool?.confirm === "string" ? tool.confirm : ""}
      label={offered.label}
      values={JSON.parse(granted.arguments)}
      canAllow={!offline}
      onAllow={start}
      onDecline={() => finish(granted.id, "the visitor declined this action. It did not run.")}
    />
  );
}
