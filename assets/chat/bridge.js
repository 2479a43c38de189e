// Joins the server's state to the browser's view. The server sends only what changed in the transcript,
// and an unconfirmed message is sent again on each new connection, under the same id.
import { useContext, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { EventLoopContext } from "$/utils/context";
import { focusInput, restoreInput } from "./composer.js";
import { keepKey, meetHost } from "./host.js";
import { acceptFiles } from "./on-demand.js";
import { followEnd } from "./scroll.js";
import { currentView, updateView, useView } from "./view.js";

/** @param {import("./types").BridgeProps} props */
export function Bridge(props) {
  useEffect(meetHost, []);
  useEffect(acceptFiles, []);
  useServerState(props);
  useRequests(props);
  useLook();
  return null;
}

/** @param {import("./types").BridgeProps} props */
function useServerState({ settings, change, refusal, answering, issuedKey, onResume }) {
  const offline = useContext(EventLoopContext)[1].length > 0;
  useLayoutEffect(() => updateView({ offline, answering }), [offline, answering]);

  useLayoutEffect(() => {
    if (!settings) return;
    const { isPreview, look } = currentView();
    updateView({ strings: settings.strings, look: (isPreview && look) || settings.look });
  }, [settings]);

  const applied = useRef(0);
  // A worker can still refuse a message after it is stored.
  const lastStored = useRef(/** @type {import("./types").Outgoing | null} */ (null));
  useLayoutEffect(() => {
    if (!change) return;
    const { bubbles, outgoing, key } = currentView();
    if (change.keep && change.serial === applied.current) return;
    // React folds updates that arrive together, so a change can be missed.
    if (change.keep && change.serial !== applied.current + 1) return void onResume(key ?? "");
    applied.current = change.serial;
    const stored = change.add.some((bubble) => bubble.id === outgoing?.id);
    if (stored) lastStored.current = outgoing;
    updateView({ bubbles: [...bubbles.slice(0, change.keep), ...change.add], outgoing: stored ? null : outgoing });
  }, [change]);

  useLayoutEffect(() => {
    const { outgoing } = currentView();
    const refused = [outgoing, lastStored.current].find((message) => message && message.id === refusal?.id);
    if (!refused) return;
    lastStored.current = null;
    if (refused === outgoing) updateView({ outgoing: null });
    restoreInput(refused);
  }, [refusal]);

  useEffect(() => {
    if (issuedKey) keepKey(issuedKey);
  }, [issuedKey]);
}

/** @param {import("./types").BridgeProps} props */
function useRequests({ connection, onResume, onSend }) {
  const { key, outgoing, isPreview } = useView();
  const ready = Boolean(connection) && key !== null && !isPreview;
  const resume = useEffectEvent(() => onResume(key ?? ""));
  const fileIds = outgoing?.uploads.map(({ stored }) => stored?.id ?? "") ?? [];
  const send = useEffectEvent(() => outgoing && onSend(outgoing.id, outgoing.text, key ?? "", fileIds));
  useEffect(() => {
    if (ready) resume();
  }, [ready, connection, key]);
  useEffect(() => {
    if (ready) send();
  }, [ready, connection, outgoing]);
}

function useLook() {
  const { look, strings, isPreview } = useView();
  const title = look?.pageTitle || strings.title;
  useEffect(() => {
    if (title) document.title = title;
  }, [title]);

  const shown = Boolean(look && strings.title);
  const onShown = useEffectEvent(() => {
    // Focus is never taken from a page that only frames the chat.
    if (!isPreview && (parent === window || document.hasFocus())) focusInput();
    if (look?.customScripts) {
      document.body.append(Object.assign(document.createElement("script"), { text: look.customScripts }));
    }
  });
  useEffect(() => {
    const scroller = document.querySelector(".aivax-scroller");
    if (!shown || !scroller) return;
    onShown();
    return followEnd(scroller);
  }, [shown]);
}
