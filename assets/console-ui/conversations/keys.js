// Moves the focus through the list: j and k, or the arrows, and / for the search box.
import { useEffect } from "react";

const SEARCH = 'input[name="q"]';
/** @type {Record<string, number>} */
const STEPS = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

/** @param {import("react").RefObject<HTMLElement | null>} root */
export function useListKeys(root) {
  useEffect(() => {
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      const { key, target } = event;
      if (!root.current || !(target instanceof HTMLElement)) return;
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      const search = /** @type {HTMLElement | null} */ (root.current.querySelector(SEARCH));
      const rows = /** @type {HTMLElement[]} */ ([...root.current.querySelectorAll("a.found")]);
      const at = rows.indexOf(target);
      let next;
      if (target === search) next = key === "ArrowDown" ? rows[0] : null;
      else if (target.matches("input, select, textarea")) return;
      else if (key === "/") next = search;
      else if (at >= 0 && key in STEPS) next = at + STEPS[key] < 0 ? search : rows[at + STEPS[key]];
      else if (key === "j") next = rows[0];
      if (!next || (next === search && key === "k")) return;
      event.preventDefault();
      next.focus();
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, [root]);
}
