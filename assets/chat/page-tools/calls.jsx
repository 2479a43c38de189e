// Handles a page tool call in this tab: claims it, asks the visitor, has the host page run it, and answers.
import { useEffect, useEffectEvent, useLayoutEffect, useState } from "react";
import { events, tellLoader } from "../host/host.js";
import { visitorKey } from "../session.js";
import { updateView, useView } from "../view.js";
import { pageForServer, TAB } from "../host/visitor.js";
import { Approval } from "./approval.jsx";

const CONFIRM_SECONDS = 300;
// A little more than the loader allows, for a host page that has stopped listening.
const RUN_SECONDS = 35;

/** @typedef {import("../types").Outcome} Outcome */
/** @typedef {{id: string, phase: "asking" | "starting" | "running" | "done", isAllowed?: boolean, outcome?: Outcome}} Run */

const sessionKey = () => visitorKey() ?? "";

/** @param {import("../types").PageToolsProps} props */
export function Calls({ connection, call, granted, onClaim, onAnswer }) {
  const { tools, isSynced, offline } = useView();
  // This survives a reconnection, so a call that is granted again does not run twice.
  const [run, setRun] = useState(/** @type {Run | null} */ (null));
  const offered = isSynced ? call : null;
  const tool = tools.find(({ name }) => name === offered?.name);
  const mine = run?.id === offered?.id ? run : null;
  const wantedId = connection && (tool || mine) ? offered?.id : undefined;

  /** @type {(id: string, status: Outcome["status"], text: string) => void} */
  const finish = (id, status, text) =>
    setRun((now) => (now?.id === id && now.phase !== "done" ? { ...now, phase: "done", outcome: { text, status } } : now));

  // The server is told before a call starts, so that it knows which calls have certainly not run.
  const starts = mine ? Boolean(mine.isAllowed) : !tool?.confirm;
  const claim = useEffectEvent(() => wantedId && onClaim(sessionKey(), wantedId, TAB, starts));
  useEffect(() => void claim(), [wantedId, connection, starts]);

  const grantedId = granted?.id === offered?.id ? granted?.id : undefined;
  const begin = useEffectEvent(() => {
    if (!grantedId || !granted || (mine && mine.phase !== "starting")) return;
    if (!tool) setRun({ id: grantedId, phase: "done", outcome: { text: "the page no longer has this tool.", status: "failed" } });
    else if (granted.started) {
      setRun({ id: grantedId, phase: "running", isAllowed: true });
      tellLoader({ type: "aivax:tool-call", id: grantedId, name: granted.name, arguments: JSON.parse(granted.arguments) });
    } else if (!mine && tool.confirm) setRun({ id: grantedId, phase: "asking" });
  });
  useEffect(() => begin(), [grantedId, granted?.started]);

  useEffect(() => {
    /** @param {Event} event */
    function take(event) {
      const { id, result, error, ran } = /** @type {CustomEvent} */ (event).detail;
      const given = error ?? result ?? "";
      // Cut just past the server's limit, so that the server reports the limit instead of closing the socket.
      const text = (typeof given === "string" ? given : JSON.stringify(given)).slice(0, 128_001);
      finish(id, error == null ? "done" : ran ? "unknown" : "failed", text);
    }
    events.addEventListener("tool-result", take);
    return () => events.removeEventListener("tool-result", take);
  }, []);

  useEffect(() => {
    if (!run || run.phase === "done" || run.phase === "starting") return;
    const isAsking = run.phase === "asking";
    const reason = isAsking ? "the visitor did not confirm in time. It did not run." : "the tool took too long.";
    const timer = setTimeout(() => finish(run.id, isAsking ? "cancelled" : "unknown", reason), (isAsking ? CONFIRM_SECONDS : RUN_SECONDS) * 1000);
    return () => clearTimeout(timer);
  }, [run]);

  // Sent even if the turn was stopped meanwhile, so that the record says what happened.
  const outcome = run?.outcome;
  const answer = useEffectEvent(() => run && outcome && onAnswer(sessionKey(), run.id, outcome, pageForServer()));
  useEffect(() => void answer(), [outcome, connection]);

  const isAsking = mine?.phase === "asking" && Boolean(grantedId);
  useLayoutEffect(() => updateView({ isAsking }), [isAsking]);
  if (!isAsking || !granted || !offered) return null;
  return (
    <Approval
      key={granted.id}
      question={typeof tool?.confirm === "string" ? tool.confirm : ""}
      label={offered.label}
      rows={Object.entries(JSON.parse(granted.arguments))}
      canAllow={!offline}
      onAllow={() => setRun({ id: granted.id, phase: "starting", isAllowed: true })}
      onDecline={() => finish(granted.id, "declined", "the visitor declined this action. It did not run.")}
    />
  );
}
