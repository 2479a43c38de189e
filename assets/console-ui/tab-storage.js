// What a browser tab keeps across reloads. A browser may have no storage, or no room in it.

/** @type {(name: string) => any} */
export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`aivax:${name}`) ?? "null");
  } catch {
    return null;
  }
}

/** Stores a value, or removes it if null. Returns whether that worked.
 * @type {(name: string, value: unknown) => boolean} */
export function keep(name, value) {
  try {
    // Remove first, so that an older value does not remain if the new one does not fit.
    sessionStorage.removeItem(`aivax:${name}`);
    if (value !== null) sessionStorage.setItem(`aivax:${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
