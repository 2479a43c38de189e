/**
 * A text in the host page's storage, which blocking third-party cookies leaves alone.
 * Where that storage is refused too, the text lasts as long as the page.
 *
 * @param {string} name
 * @param {() => void} onChange Called when another tab changes the text.
 * @param {AbortSignal} signal
 * @param {"local" | "session"} kind
 */
export function stored(name, onChange, signal, kind = "local") {
  const storage = () => window[`${kind}Storage`];
  let text = "";
  function load() {
    try {
      text = storage().getItem(name) ?? "";
    } catch {
      // Storage is refused.
    }
  }
  /** @param {StorageEvent} event Its key is null when the whole storage was cleared. */
  function follow(event) {
    if ((event.key ?? name) !== name) return;
    load();
    onChange();
  }
  load();
  addEventListener("storage", follow, { signal });
  return {
    read: () => text,
    /** @param {string} value */
    write(value) {
      text = value;
      try {
        if (value) storage().setItem(name, value);
        else storage().removeItem(name);
      } catch {
        // Storage is refused or full.
      }
    },
  };
}
