// Tells the visitor when an answer has shown nothing new for a while.
import { createElement, useEffect, useState } from "react";
import { announce } from "./access.js";
import { useView } from "./view.js";

const PATIENCE_MS = 20_000;
const STORED_AS = "aivax-wait";

/** The wait that this tab was in before the page loaded, so that a reload does not start it again. */
let earlier = { stage: "", since: 0 };
try {
  earlier = JSON.parse(sessionStorage.getItem(STORED_AS) ?? "null") ?? earlier;
} catch {
  // The stored value is not ours, so ignore it.
}

/** @param {typeof earlier | null} wait */
function keep(wait) {
  try {
    if (wait) sessionStorage.setItem(STORED_AS, JSON.stringify(wait));
    else sessionStorage.removeItem(STORED_AS);
  } catch {
    // Storage is full, so the next page counts from its own start.
  }
}

/** @param {{ output: unknown[], status: string, call: unknown }} props */
export function Slow({ output, status, call }) {
  const { answering, isSynced, offline, bubbles, strings } = useView();
  const [overdue, setOverdue] = useState("");
  // No notice while the built-in model shows its own progress, or a call waits for the host page or visitor.
  const isWaiting = answering && !offline && !call && (!status || status === strings.working);
  const stage = isWaiting ? `${bubbles.at(-1)?.id} ${JSON.stringify([output, status]).length}` : "";

  useEffect(() => {
    if (!isSynced || answering) return;
    earlier.stage = "";
    keep(null);
  }, [isSynced, answering]);

  useEffect(() => {
    if (!stage) return;
    const since = stage === earlier.stage ? earlier.since : Date.now();
    const timer = setTimeout(() => setOverdue(stage), since + PATIENCE_MS - Date.now());
    keep({ stage, since });
    return () => {
      clearTimeout(timer);
      setOverdue("");
    };
  }, [stage]);

  const words = stage && overdue === stage ? strings.slow : "";
  useEffect(() => {
    if (words) announce(words);
  }, [words]);
  return words ? createElement("p", { className: "aivax-note aivax-slow" }, words) : null;
}
