// Tells the loader what the visitor is waiting for, so that it can show a badge and load the chat on the next page.
import { useEffect } from "react";
import { tellLoader } from "./host.js";
import { updateView, useView } from "../view.js";

/** @param {boolean} expectsReply Whether a turn is running, or a person has been asked for. */
export function useWaiting(expectsReply) {
  const { strings, isSynced, bubbles, outgoing, queued, isAsking: asksForPage, awaitsApproval, waitsAfter } = useView();
  const isAsking = asksForPage || (isSynced && awaitsApproval);
  const hasUnsent = Boolean(outgoing) || queued.length > 0;
  const place = expectsReply || isAsking || hasUnsent ? (bubbles.at(-1)?.message_id ?? "") : null;
  useEffect(() => {
    if (isSynced) updateView({ waitsAfter: place });
  }, [isSynced, place]);

  const isShown = Boolean(strings.title);
  const isBusy = hasUnsent || waitsAfter !== null;
  useEffect(() => {
    if (isShown) tellLoader({ type: "aivax:status", isBusy, isAsking });
  }, [isShown, isBusy, isAsking]);
}
