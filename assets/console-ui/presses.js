// Drops the second half of a double click, double tap or double Enter, on every console page.
// By then the page may have redrawn, and it would land on a control that the person has not seen.
const DOUBLE_MS = 500;
const DOUBLE_TAP_PX = 24;

let lastTap = { at: -Infinity, x: 0, y: 0 };
/** The time of the last Enter, if nothing has been typed or pressed since.
 * @type {number | null} */
let lastEnter = null;

/** @param {Event} event */
function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Phones do not count taps in `detail`, as desktops count clicks.
 * @param {PointerEvent} event */
function isSecondTap({ pointerType, timeStamp: at, clientX: x, clientY: y }) {
  if (pointerType !== "touch") return false;
  const isSecond = at - lastTap.at < DOUBLE_MS && Math.hypot(x - lastTap.x, y - lastTap.y) < DOUBLE_TAP_PX;
  if (!isSecond) lastTap = { at, x, y };
  return isSecond;
}

/** @param {Event} event */
function onClick(event) {
  const click = /** @type {PointerEvent} */ (event);
  const isSecond = isSecondTap(click) || click.detail > 1;
  if (isSecond && click.target instanceof Element && click.target.closest(".console :is(button, a)")) drop(click);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key !== "Enter" || event.isComposing) return void (lastEnter = null);
  if (lastEnter !== null && (event.repeat || event.timeStamp - lastEnter < DOUBLE_MS)) drop(event);
  else lastEnter = event.timeStamp;
}

if (globalThis.document) {
  addEventListener("click", onClick, true);
  addEventListener("keydown", onKey, true);
  for (const name of ["input", "pointerdown"]) addEventListener(name, () => (lastEnter = null), true);
}
