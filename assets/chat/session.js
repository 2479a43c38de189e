// Gives the visitor's session key to the parts of the page that have their own State class.
import { createElement, useEffect, useEffectEvent, useState } from "react";
import { currentView, useView } from "./view.js";

/** Empty for an anonymous visitor who has no session yet, and null until the loader has answered. */
export const visitorKey = () => /^\/chat\/([^/]+)/.exec(location.pathname)?.[1] ?? currentView().key;

/**
 * Whether a conversation may be on its way, in which case the greeting would only flash by.
 * @param {import("./types").View} view
 */
export const awaitsHistory = ({ isSynced, identity }) => !isSynced && Boolean(identity || visitorKey());

/**
 * Reports the visitor's key on each new connection, and when the key changes.
 * @param {{connection: string, onSession: (key: string) => void}} props
 */
export function OnSession({ connection, onSession }) {
  const { key } = useView();
  const report = useEffectEvent(() => onSession(visitorKey() ?? ""));
  useEffect(() => {
    if (connection) report();
  }, [connection, key]);
  return null;
}

/**
 * Fetches its code with the first answer. Should that fail, the chat goes on without thumbs.
 * @param {import("./feedback/thumbs.jsx").Props} props
 */
export function Thumbs(props) {
  const [code, setCode] = useState(/** @type {typeof import("./feedback/thumbs.jsx") | null} */ (null));
  const isMissing = !code;
  useEffect(() => {
    if (isMissing) import("./feedback/thumbs.jsx").then(setCode, () => null);
  }, [isMissing, props.connection]);
  return code && createElement(code.Thumbs, { ...props, key: props.messageId });
}

/** @param {import("./composer/typing.jsx").Props} props */
export function Typing(props) {
  const [code, setCode] = useState(/** @type {typeof import("./composer/typing.jsx") | null} */ (null));
  useEffect(() => void import("./composer/typing.jsx").then(setCode, () => null), []);
  return code && createElement(code.Typing, props);
}
