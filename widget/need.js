/**
 * @param {unknown} condition
 * @param {string} problem What the host page's developer got wrong.
 * @returns {asserts condition}
 */
export function need(condition, problem) {
  if (!condition) throw new TypeError(`Aivax: ${problem}`);
}
