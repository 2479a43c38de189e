// The list's filter and page, which live in the address.
import { useLocation, useNavigate } from "react-router";

export const readerZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {URLSearchParams} query */
export const hasDays = (query) => query.has("from") || query.has("to");

export function useAddress() {
  const { search, state } = useLocation();
  const navigate = useNavigate();
  /** The cursors of the pages before this one.
   * @type {string[]} */
  const trail = state?.trail ?? [];

  /** An empty value removes its parameter. Any change returns to the first page.
   * @param {Record<string, string>} changes
   * @param {import("react-router").NavigateOptions} [options] */
  const change = (changes, options) => {
    // Read from the window, since a debounced change may run after another has changed the address.
    const query = new URLSearchParams(window.location.search);
    for (const [name, value] of Object.entries({ cursor: "", ...changes })) {
      if (value) query.set(name, value);
      else query.delete(name);
    }
    // Days are kept with their zone, so that a link shows everyone the same conversations.
    if (!hasDays(query)) query.delete("tz");
    else if (!query.has("tz") || changes.from || changes.to) query.set("tz", readerZone());
    navigate({ search: query.toString() }, options);
  };

  const query = new URLSearchParams(search);
  return {
    query,
    change,
    clear: () => navigate({ search: "" }),
    /** @param {string} cursor */
    older: (cursor) => change({ cursor }, { state: { trail: [...trail, query.get("cursor") ?? ""] } }),
    newer: () => change({ cursor: trail.at(-1) ?? "" }, { state: { trail: trail.slice(0, -1) } }),
  };
}
