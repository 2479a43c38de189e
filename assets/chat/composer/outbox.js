// The queue of messages that scripts have asked to send, which wait until the chat is free.
import { useEffect } from "react";
import { sendText } from "./composer.js";
import { currentView, updateView, useView } from "../view.js";

const MAX_QUEUED = 20;

/**
 * Sends `text` when the chat is free. False if it is blank, or too many wait already.
 * @param {unknown} text
 */
export function queueText(text) {
  const { queued } = currentView();
  if (typeof text !== "string" || !text.trim() || queued.length >= MAX_QUEUED) return false;
  updateView({ queued: [...queued, text] });
  return true;
}

export function useOutbox() {
  const { queued, isSynced, answering, isAsking, awaitsApproval, outgoing } = useView();
  useEffect(() => {
    const next = currentView().queued[0];
    if (next && isSynced && !isAsking && !awaitsApproval && sendText(next)) updateView({ queued: currentView().queued.slice(1) });
  }, [queued, isSynced, answering, isAsking, awaitsApproval, outgoing]);
}
