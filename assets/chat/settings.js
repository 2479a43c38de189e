// The client's look and the interface's words. They come in the page's HTML, and by the socket once they change.
import { useLayoutEffect } from "react";
import { currentView, updateView, useView } from "./view.js";

/** @typedef {import("./types").Settings} Settings */

/** @type {Settings | null} Missing from a closed chat and from the console's preview. */
const inPage = JSON.parse(document.getElementById("aivax-settings")?.textContent ?? "null");
// An operator's script expects a connected chat, and a required form would take the message box away again.
const needsConnection = Boolean(inPage?.look.customScripts) || inPage?.look.leadForm === "Required";

/** @param {Settings} settings */
function apply(settings) {
  const { isPreview, look } = currentView();
  updateView({ ...settings, look: (isPreview && look) || settings.look });
}

/**
 * Draws the chat as soon as it knows who is visiting, so that they can type while the socket opens.
 * @param {Settings | null} sent
 * @param {string} connection
 */
export function useSettings(sent, connection) {
  const { key } = useView();
  const canDraw = Boolean(connection) || (key !== null && !needsConnection);
  useLayoutEffect(() => {
    if (canDraw && inPage && !currentView().digest) apply(inPage);
  }, [canDraw]);
  useLayoutEffect(() => {
    if (sent) apply(sent);
  }, [sent]);
}
