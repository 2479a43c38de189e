// Entry points for attachments and voice. Their code, in media/, is fetched on first use.
import { createElement, useEffect } from "react";
import { say } from "./media/words.js";
import { currentView, updateView, useView } from "./view.js";

/** @typedef {NonNullable<import("./types").View["media"]>} Media */

/** @param {(media: Media) => unknown} [use] */
async function withMedia(use) {
  // Once it is loaded nothing is awaited, because some browsers play sound only within the click itself.
  const media = currentView().media ?? (await import("./media/index.js").catch(() => null));
  if (!media) return updateView({ trouble: currentView().strings.media_unavailable });
  updateView({ media });
  use?.(media);
}

/** @param {{part: "Files" | "Tools"}} props The rest are the part's own. */
export function OnDemand({ part, ...props }) {
  const { media, uploads, sendsAfterUpload } = useView();
  useEffect(() => void withMedia(), []);
  if (media) return createElement(media[part], props);
  const name = uploads.filter(isUnderWay).map(({ file }) => file.name).join(", ");
  if (part !== "Tools" || !name) return null;
  const words = sendsAfterUpload ? say("sends_after_upload") : say("uploading", { name });
  return createElement("p", { className: "aivax-note", role: "status" }, words);
}

/** @param {import("./types").Upload} upload */
const isUnderWay = ({ stored, problem }) => !stored && !problem;

/**
 * Files join the draft before their code has arrived, so that a message waits for them and a reload names them.
 * @param {FileList | null | undefined} list
 */
async function attach(list) {
  const files = [...(list ?? [])];
  if (!files.length) return;
  if (currentView().media) return withMedia((media) => media.attach(files));
  // A fractional id cannot collide with the integer ids of other uploads.
  const early = files.map((file) => ({ id: Math.random(), file, isVoiceNote: false, percent: 0 }));
  updateView({ uploads: [...currentView().uploads, ...early] });
  await withMedia();
  const { media, uploads } = currentView();
  const others = uploads.filter(({ file }) => !files.includes(file));
  // The signed-in person changed while the code loaded, which removed these files.
  if (others.length === uploads.length) return;
  const lost = media ? [] : early.map((upload) => ({ ...upload, problem: say("file_lost") }));
  updateView({ uploads: [...others, ...lost] });
  media?.attach(files);
  if (!currentView().uploads.some(isUnderWay)) updateView({ sendsAfterUpload: false });
}

export function pickFiles() {
  const picker = /** @type {HTMLInputElement} */ (document.querySelector(".aivax-picker"));
  const { inputModes, uploadUnsupportedFiles } = currentView().look ?? {};
  // Documents have too many endings to list, and the server goes by content anyway.
  const anything = uploadUnsupportedFiles || inputModes?.includes("Document");
  const types = inputModes?.map((mode) => (mode === "Image" ? "image/*,.heic,.heif" : `${mode.toLowerCase()}/*`));
  picker.accept = anything ? "" : `${types}`;
  picker.onchange = () => {
    attach(picker.files);
    picker.value = "";
  };
  picker.click();
}

export const record = () => withMedia((media) => media.record());

/** @param {string} messageId */
export const speak = (messageId) => withMedia((media) => media.toggleSpeech(messageId));

export const dismissTrouble = () => updateView({ trouble: "" });

/** Takes dropped and pasted files. Left alone, the browser would leave the chat to show a dropped one. */
export function acceptFiles() {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (!currentView().media) withMedia();
  });
  addEventListener("drop", (event) => {
    if (event.dataTransfer?.files.length) event.preventDefault();
    attach(event.dataTransfer?.files);
  });
  addEventListener("paste", (event) => {
    const { files, types = [] } = event.clipboardData ?? {};
    // Office programs copy a picture of the selection along with its text.
    if (!files?.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach(files);
  });
}
