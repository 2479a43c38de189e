// What a browser tab keeps across reloads. A browser may have no storage, or no room in it.

/** @type {(name: string) => any} */
export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(`aivax:${name}`) ?? "null");
  } catch {
    return null;
  }
}

/** Null forgets it. Returns whether that worked.
 * @type {(name: string, value: unknown) => boolean} */
export function keep(name, value) {
  try {
    // First, so that a value with no room leaves no older one behind.
    sessionStorage.removeItem(`aivax:${name}`);
    if (value !== null) sessionStorage.setItem(`aivax:${name}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
