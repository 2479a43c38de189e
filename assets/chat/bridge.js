// Joins the server's state to the browser's view. The server sends only what changed in the transcript,
// and an unconfirmed message is sent again on each new connection, under the same id.
import { createElement, useContext, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { EventLoopContext } from "$/utils/context";
import { absorbSecondClicks } from "./clicks.js";
import { focusInput, restoreInput } from "./composer/composer.js";
import { runCustomScripts } from "./host/custom-scripts.js";
import { keepKey, meetHost, reportError, reportMessage } from "./host/host.js";
import { showDraft, wholeContent } from "./live-draft.js";
import { acceptFiles } from "./on-demand.js";
import { useOutbox } from "./composer/outbox.js";
import { followEnd } from "./scroll.js";
import { useSettings } from "./settings.js";
import { currentView, updateView, useView } from "./view.js";
import { messageForServer, pageForServer, visitorForServer } from "./host/visitor.js";
import { useWaiting } from "./host/pending-reply.js";

/** @param {import("./types").BridgeProps} props */
export function Bridge(props) {
  useEffect(meetHost, []);
  useEffect(acceptFiles, []);
  useEffect(absorbSecondClicks, []);
  useSettings(props.settings, props.connection);
  useServerState(props);
  useRequests(props);
  useOutbox();
  useWaiting(props.answering || Boolean(props.team.status));
  useDepartures();
  useLook();
  return null;
}

/**
 * The code for page tools is fetched once the host page has registered one.
 * @param {import("./types").PageToolsProps} props
 */
export function PageTools(props) {
  const [code, setCode] = useState(/** @type {typeof import("./page-tools/calls.jsx") | null} */ (null));
  const isWanted = useView().tools.length > 0 && !code;
  useEffect(() => {
    if (isWanted) import("./page-tools/calls.jsx").then(setCode, () => null);
  }, [isWanted, props.connection]);
  return code && createElement(code.Calls, props);
}

/** @param {import("./types").BridgeProps} props */
function useServerState({ change, refusal, answering, issued, errors, onResume }) {
  const { isSynced, isAsking, isSilent } = useView();
  const offline = useContext(EventLoopContext)[1].length > 0 || isSilent;
  // While the visitor is asked to confirm, the turn waits for them, and they may write instead.
  const isBusy = answering && isSynced && !isAsking;
  useLayoutEffect(() => updateView({ offline, answering: isBusy }), [offline, isBusy]);

  const applied = useRef(0);
  // A worker can still refuse a message after it is stored.
  const lastStored = useRef(/** @type {import("./types").Outgoing | null} */ (null));
  useLayoutEffect(() => {
    const { bubbles, outgoing, visit } = currentView();
    if (change?.visit !== visit) return;
    if (change.keep && change.serial === applied.current) return;
    // React batches updates that arrive together, so a change can be missed.
    const isAfterGap = change.keep && change.serial !== applied.current + 1;
    const added = change.add.map((bubble) => ({ ...bubble, content: wholeContent(bubble.content) }));
    if (isAfterGap || !added.every(isWhole)) return void onResume(visitorForServer(), currentView().digest);
    applied.current = change.serial;
    const stored = change.add.some((bubble) => bubble.id === outgoing?.id);
    if (stored) lastStored.current = outgoing;
    const all = [...bubbles.slice(0, change.keep), ...added];
    const awaitsApproval = all.some(({ parts }) => parts.some(({ status }) => status === "pending"));
    updateView({ bubbles: all, outgoing: stored ? null : outgoing, isSynced: true, answering: answering && !isAsking, awaitsApproval });
    showDraft(change.draft);
    reportNews(change, outgoing);
    if (change.add.some(({ author }) => author)) import("./parts/seen.js").catch(() => null);
  }, [change]);

  useLayoutEffect(() => {
    const { outgoing, visit } = currentView();
    const refused = [outgoing, lastStored.current].find((message) => message && message.id === refusal?.id);
    if (!refused || refusal?.visit !== visit) return;
    lastStored.current = null;
    if (refused === outgoing) updateView({ outgoing: null });
    restoreInput(refused);
  }, [refusal]);

  useEffect(() => {
    const { visit, identity } = currentView();
    if (issued?.visit !== visit || issued.identity !== identity) return;
    updateView({ key: issued.key, isUnproven: false });
    keepKey(issued.key);
  }, [issued]);

  const reported = useRef(new Set());
  useEffect(() => {
    for (const error of errors.filter(({ id }) => !reported.current.has(id))) {
      reported.current.add(error.id);
      // When an identity token is refused, stop using the session key that an earlier token obtained.
      if (error.code.startsWith("identity_") && currentView().isUnproven) updateView({ key: "" });
      reportError(error);
    }
  }, [errors]);
}

/**
 * @param {{ content?: string }} bubble
 * @returns {bubble is import("./types").Bubble}
 */
const isWhole = (bubble) => bubble.content !== undefined;

/** The ids of this visit's messages that the host page need not be told about: history, or already reported. */
let known = { visit: -1, ids: new Set() };

/**
 * @param {import("./types").Change} change
 * @param {import("./types").Outgoing | null} outgoing
 */
function reportNews({ visit, add, said }, outgoing) {
  const ids = add.map((bubble) => bubble.message_id);
  if (known.visit !== visit) {
    const { isUnproven, waitsAfter } = currentView();
    if (isUnproven) return;
    const own = add.findIndex(({ id }) => id === outgoing?.id);
    // An answer that arrived after the visitor left the previous page counts as new.
    const seen = waitsAfter === null ? -1 : ["", ...ids].indexOf(waitsAfter);
    const firstNews = seen < 0 ? own : seen;
    known = { visit, ids: new Set(firstNews < 0 ? ids : ids.slice(0, firstNews)) };
  }
  const news = said.filter(({ id, role, text }) => !known.ids.has(id) && (text || role === "user"));
  ids.forEach((id) => known.ids.add(id));
  news.forEach(reportMessage);
}

/** @param {import("./types").BridgeProps} props */
function useRequests({ connection, team, onResume, onDescribe, onSend }) {
  const { key, visit, identity, isUnproven, isSynced, context, address, tools, outgoing, isPreview } = useView();
  const ready = Boolean(connection) && key !== null && !isPreview;
  const proof = isUnproven ? identity : key;
  const resume = useEffectEvent(() => onResume(visitorForServer(), currentView().digest));
  const describe = useEffectEvent(() => onDescribe(pageForServer()));
  const send = useEffectEvent(() => outgoing && onSend(messageForServer(outgoing), visitorForServer(), pageForServer()));
  useEffect(() => {
    if (ready) resume();
  }, [ready, connection, visit, proof]);
  // The server can keep the address only once there is a session, which asking for a person may open.
  const place = address && isSynced ? `${address} ${team.status}` : "";
  useEffect(() => {
    if (ready) describe();
  }, [ready, connection, context, tools, place]);
  useEffect(() => {
    if (ready) send();
  }, [ready, connection, outgoing]);
}

/** Discards a recording in progress when the signed-in person changes. */
function useDepartures() {
  const { departures } = useView();
  useLayoutEffect(() => {
    if (departures) currentView().media?.endRecording("discard");
  }, [departures]);
}

function useLook() {
  const { look, strings, isPreview } = useView();
  const title = look?.pageTitle || strings.title;
  useEffect(() => {
    if (title) document.title = title;
  }, [title]);

  const shown = Boolean(look && strings.title);
  const onShown = useEffectEvent(() => {
    // Never take the focus away from a host page that embeds the chat.
    if (!isPreview && (parent === window || document.hasFocus())) focusInput();
    if (look?.customScripts) runCustomScripts(look.customScripts);
  });
  useEffect(() => {
    const scroller = document.querySelector(".aivax-scroller");
    if (!shown || !scroller) return;
    onShown();
    return followEnd(scroller);
  }, [shown]);
}
