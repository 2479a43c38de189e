// Reads one answer aloud at a time.
import { useEffect, useRef } from "react";
import { currentView, updateView, useView } from "../view.js";
import { post, Refusal, sessionPath } from "./session.js";
import { say } from "./words.js";

const player = new Audio();
player.onended = stopSpeech;
/** The message whose sound the player holds. */
let loadedId = "";

export function stopSpeech() {
  player.pause();
  updateView({ speech: null });
}

/** @param {string} messageId */
export async function toggleSpeech(messageId) {
  const wasOn = currentView().speech?.messageId === messageId;
  stopSpeech();
  if (wasOn) return;
  const speech = { messageId, phase: /** @type {const} */ ("loading") };
  const isWanted = () => currentView().speech === speech;
  updateView({ speech, trouble: "" });
  try {
    if (loadedId !== messageId) {
      const sound = await (await post(`${sessionPath()}/messages/${messageId}/speech`)).blob();
      if (!isWanted()) return;
      URL.revokeObjectURL(player.src);
      player.src = URL.createObjectURL(sound);
      loadedId = messageId;
    }
    player.currentTime = 0;
    await player.play();
    if (isWanted()) updateView({ speech: { messageId, phase: "playing" } });
  } catch (error) {
    if (!isWanted()) return;
    // If autoplay was blocked, the audio stays loaded, so the next press plays it within the click, which is allowed.
    const blocked = /** @type {Error} */ (error).name === "NotAllowedError";
    if (!blocked) loadedId = "";
    const trouble = error instanceof Refusal ? error.message : say(blocked ? "speech_blocked" : "speech_failed");
    updateView({ speech: null, trouble });
  }
}

/** Speaks the answer to a voice note that this page sent, and falls silent when a spoken answer is removed. */
export function useSpokenReplies() {
  const { outgoing, bubbles, answering, look, speech, recording } = useView();
  const awaited = useRef("");
  useEffect(() => {
    if (outgoing) awaited.current = outgoing.uploads.some(({ isVoiceNote }) => isVoiceNote) ? outgoing.id : "";
  }, [outgoing]);

  useEffect(() => {
    const asked = bubbles.findLast(({ role }) => role === "user");
    const last = bubbles.at(-1);
    if (answering || !last || last === asked || asked?.id !== awaited.current) return;
    awaited.current = "";
    if (look?.speaks && last.content && !last.note && !recording) toggleSpeech(last.message_id);
  }, [bubbles, answering]);

  const isGone = speech && !bubbles.some((bubble) => bubble.message_id === speech.messageId);
  useEffect(() => {
    if (isGone) stopSpeech();
  }, [isGone]);
}
