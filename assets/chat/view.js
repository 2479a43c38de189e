import { useSyncExternalStore } from "react";

/** @type {import("./types").View} */
const INITIAL = {
  look: null,
  strings: {},
  digest: "",
  bubbles: [],
  outgoing: null,
  answering: false,
  offline: false,
  isSilent: false,
  scrolledUp: false,
  key: null,
  identity: "",
  person: "",
  isUnproven: false,
  visit: 0,
  departures: 0,
  isSynced: false,
  isReplaced: false,
  waitsAfter: null,
  commentsOn: "",
  context: "",
  address: "",
  tools: [],
  isAsking: false,
  awaitsApproval: false,
  queued: [],
  hasLoader: false,
  isPreview: false,
  media: null,
  uploads: [],
  sendsAfterUpload: false,
  recording: null,
  speech: null,
  trouble: "",
};

/** @type {Set<() => void>} */
const listeners = new Set();
let view = INITIAL;

export const currentView = () => view;

/** @param {Partial<import("./types").View>} changes */
export function updateView(changes) {
  view = { ...view, ...changes };
  listeners.forEach((listener) => listener());
}

/** @param {() => void} listener */
function subscribe(listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/**
 * Calls `listener` after each change, with the previous view. Returns a function that unsubscribes.
 * @param {(before: import("./types").View) => void} listener
 */
export function watchView(listener) {
  let seen = view;
  return subscribe(() => {
    const before = seen;
    seen = view;
    listener(before);
  });
}

export const useView = () => useSyncExternalStore(subscribe, currentView, () => INITIAL);
