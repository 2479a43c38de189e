// Detects a silent connection, which the socket itself takes minutes to notice, and tells the visitor when
// a press could not reach the server.
import { updateDraft } from "./live-draft.js";
import { currentView, updateView } from "./view.js";

// Seconds of silence while something is expected. They are counted in ticks, so a sleeping laptop adds none.
const PING_AT = 2;
const TELL_AT = 7;
const RECONNECT_AT = 20;
// Presses on these are not retried after a reconnection, when they may no longer be wanted.
const NEEDS_SERVER = ".aivax-stop, .aivax-regenerate, .aivax-start-over, .aivax-person, .aivax-team button, .aivax-remedy";

/**
 * The chat's bundle calls this with Reflex's socket. See frontend/chat/vite.config.js.
 * @param {import("./types").Socket} socket
 */
export function watchSocket(socket) {
  let silence = 0;
  let isOwedReply = false;
  let isPressUnheard = false;

  const tellOfPress = () => updateView({ trouble: currentView().strings.not_reached });
  function takeBack() {
    const { trouble, strings } = currentView();
    if (trouble && trouble === strings.not_reached) updateView({ trouble: "" });
  }

  function hear() {
    // The connection was alive and delivered the press, so withdraw the warning.
    if (isPressUnheard) takeBack();
    silence = 0;
    isOwedReply = isPressUnheard = false;
    if (currentView().isSilent) updateView({ isSilent: false });
  }
  socket.onAny(hear);
  // If an update is missing, reconnect: a new connection is sent the whole draft.
  socket.on("draft", (mark, ...edits) => updateDraft(mark, edits) || socket.io.engine.close());
  socket.on("connect", hear);
  socket.onAnyOutgoing(() => (isOwedReply = true));
  socket.on("disconnect", () => {
    if (isPressUnheard) tellOfPress();
    isPressUnheard = false;
  });

  setInterval(() => {
    const { answering, outgoing, isPreview } = currentView();
    if (socket.connected && !(isOwedReply || answering || (outgoing && !isPreview))) return;
    silence++;
    if (silence === PING_AT && socket.connected) socket.emit("ping");
    if (silence === TELL_AT) updateView({ isSilent: true });
    if (silence === TELL_AT && isPressUnheard) tellOfPress();
    // Closing the transport makes Reflex reconnect.
    if (silence === RECONNECT_AT && socket.connected) socket.io.engine.close();
  }, 1000);

  /** @param {Event} event */
  function checkPress(event) {
    if (!(event.target instanceof Element && event.target.closest(NEEDS_SERVER))) return;
    isPressUnheard = socket.connected && !currentView().offline;
    if (isPressUnheard) return takeBack();
    event.stopPropagation();
    tellOfPress();
  }
  addEventListener("click", checkPress, true);
}
