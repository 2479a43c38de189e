// Runs before Reflex, which keeps its socket token in sessionStorage. Frames in one tab share that storage, so
// each chat page gets its own token. Where blocked third-party cookies forbid storage, a stub replaces it.
if (/^\/(chat|embed)\//.test(location.pathname)) {
  for (const name of /** @type {const} */ (["sessionStorage", "localStorage"])) {
    const items = new Map();
    const memory = {
      getItem: (/** @type {string} */ key) => items.get(key) ?? null,
      setItem: items.set.bind(items),
      removeItem: items.delete.bind(items),
    };
    let real = memory;
    try {
      real = /** @type {any} */ (window[name]) ?? memory;
    } catch {
      // Storage is forbidden.
    }
    const home = (/** @type {string} */ key) => (key === "token" ? memory : real);
    /** @type {Pick<Storage, "getItem" | "setItem" | "removeItem">} */
    const value = {
      getItem: (key) => home(key).getItem(key),
      setItem: (key, text) => home(key).setItem(key, text),
      removeItem: (key) => home(key).removeItem(key),
    };
    Object.defineProperty(window, name, { value });
  }
}
