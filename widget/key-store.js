/**
 * Keeps a visitor's key in the host page's storage, which blocking third-party cookies leaves alone.
 * Where that storage is refused too, the key lasts as long as the page.
 *
 * @param {string} name
 * @param {() => void} onChange Called when another tab stores a different key.
 */
export function keyStore(name, onChange) {
  let key = "";
  try {
    key = localStorage.getItem(name) ?? "";
  } catch {
    // Storage is refused.
  }
  addEventListener("storage", (event) => {
    if (event.key !== name) return;
    key = event.newValue ?? "";
    onChange();
  });
  return {
    read: () => key,
    /** @param {string} value */
    write(value) {
      key = value;
      try {
        localStorage.setItem(name, value);
      } catch {
        // Storage is refused or full.
      }
    },
  };
}
