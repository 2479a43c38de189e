// Records a voice note, which then travels as any other attachment.
import { focusInput, sendInput } from "../composer/composer.js";
import { currentView, updateView } from "../view.js";
import { stopSpeech } from "./speech.js";
import { attach } from "./uploads.js";
import { say } from "./words.js";

const MAX_MINUTES = 5;
/** @type {Record<string, string>} */
const TROUBLES = { NotAllowedError: "microphone_denied", NotFoundError: "microphone_missing" };

/** @typedef {"send" | "keep" | "discard"} Outcome */
/** @type {((outcome: Outcome) => void) | null} */
let finish = null;

export async function record() {
  if (currentView().recording) return;
  if (currentView().isPreview) return updateView({ trouble: say("preview") });
  if (!isSecureContext) return updateView({ trouble: say("microphone_insecure") });
  stopSpeech();
  const asking = { startedAt: null };
  updateView({ recording: asking, trouble: "" });
  /** @type {MediaStream | undefined} */
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    if (currentView().recording === asking) await capture(stream);
  } catch (error) {
    const trouble = say(TROUBLES[/** @type {Error} */ (error).name] ?? "microphone_failed");
    if (currentView().recording === asking || stream) updateView({ recording: null, trouble });
  } finally {
    stream?.getTracks().forEach((track) => track.stop());
  }
}

/** @param {Outcome} outcome */
export function endRecording(outcome) {
  if (finish) finish(outcome);
  else updateView({ recording: null });
  requestAnimationFrame(focusInput);
}

/** @param {MediaStream} stream */
async function capture(stream) {
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 48_000 });
  // If the time runs out or the microphone is unplugged, the note waits in the composer.
  let outcome = /** @type {Outcome} */ ("keep");
  /** @type {Promise<Blob>} */
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  finish = (chosen) => {
    outcome = chosen;
    recorder.stop();
  };
  const timer = setTimeout(() => {
    updateView({ trouble: say("recording_too_long", { minutes: MAX_MINUTES }) });
    recorder.stop();
  }, MAX_MINUTES * 60_000);
  updateView({ recording: { startedAt: Date.now() } });

  const sound = await recorded;
  clearTimeout(timer);
  finish = null;
  updateView({ recording: null });
  if (outcome === "discard") return;
  if (!sound.size) return updateView({ trouble: say("recording_empty") });
  const { trouble } = currentView();
  const ending = sound.type.includes("mp4") ? "m4a" : sound.type.includes("ogg") ? "ogg" : "webm";
  attach([new File([sound], `${say("voice_note")}.${ending}`, { type: sound.type })], true);
  updateView({ trouble });
  if (outcome === "send") sendInput();
}
