// Fetches the card for an action when the first one appears, and again on a new connection if that failed.
import { createElement, useEffect, useState } from "react";

/** @param {import("../types").ActionProps} props */
export function ActionCard(props) {
  const [code, setCode] = useState(/** @type {typeof import("./action.jsx") | null} */ (null));
  useEffect(() => void import("./action.jsx").then(setCode, () => null), [props.connection]);
  return code && createElement(code.Action, props);
}
