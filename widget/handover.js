// State that one page of a site passes to the next in the same tab. It is written on leaving and erased on
// arrival, so a duplicated tab finds none.
import { stored } from "./stored.js";

/** @typedef {{isOpen: boolean, isBusy: boolean, unread: number, address: string}} Left */

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export function handover(name, signal) {
  const kept = stored(`${name}:left`, () => {}, signal, "session");
  /** @type {Partial<Left>} */
  let left = {};
  try {
    left = { ...JSON.parse(kept.read()) };
  } catch {
    // This is the tab's first page.
  }
  return {
    left,
    /** @param {Omit<Left, "address">} state */
    takeOver(state) {
      kept.write("");
      addEventListener("pagehide", () => kept.write(JSON.stringify({ ...state, address: location.href })), { signal });
    },
  };
}
