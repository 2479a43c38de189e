// The client's look and the interface's words. They come in the page's HTML, and by the socket once they change.
import { useLayoutEffect } from "react";
import { awaitsHistory } from "./session.js";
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
 * Draws a new visitor's chat at once, so that they can type while the socket opens. One who may have a
 * conversation would only see it missing.
 * @param {Settings | null} sent
 * @param {string} connection
 */
export function useSettings(sent, connection) {
  const view = useView();
  const canDraw = Boolean(connection) || (view.key !== null && !awaitsHistory(view) && !needsConnection);
  useLayoutEffect(() => {
    if (canDraw && inPage && !currentView().digest) apply(inPage);
  }, [canDraw]);
  useLayoutEffect(() => {
    if (sent) apply(sent);
  }, [sent]);
}
