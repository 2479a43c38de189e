import { currentView } from "../view.js";

/**
 * A string of the visitor's catalogue, with its {blanks} filled.
 * @param {string} name
 * @param {Record<string, string | number>} blanks
 */
export const say = (name, blanks = {}) =>
  currentView().strings[name].replace(/\{(\w+)\}/g, (_, blank) => `${blanks[blank]}`);

/** @param {number} bytes */
export function sizeOf(bytes) {
  const [amount, unit] = bytes < 1e6 ? [Math.ceil(bytes / 1e3), "kilobyte"] : [bytes / 1e6, "megabyte"];
  return amount.toLocaleString(currentView().strings.language, { style: "unit", unit, maximumFractionDigits: 1 });
}
