// The parts of an answer that most chats never show. Their views are fetched when the first one appears.
import { createElement, useEffect, useState } from "react";
import { currentView, updateView, useView } from "../view.js";

/** @param {{part: {kind: string}, messageId?: string}} props A part that is still a draft has no `messageId`. */
export function TypedPart(props) {
  const [code, setCode] = useState(/** @type {typeof import("./views.js") | null} */ (null));
  const { offline } = useView();
  useEffect(() => {
    if (!offline) import("./views.js").then(setCode, () => updateView({ trouble: currentView().strings.parts_unavailable }));
  }, [offline]);
  const view = code?.VIEWS[props.part.kind];
  return view ? createElement(view, props) : null;
}
