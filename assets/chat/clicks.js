// One intent, one act. A press often puts another control in its place: Stop for Send, the next Allow for
// this one. So the spot that was pressed is covered for a moment, and the rest of a double tap lands on the cover.

const DOUBLE_CLICK_MS = 500;

export function absorbSecondClicks() {
  // A tag of its own, which no style of a popover that it is moved into can shift.
  const cover = Object.assign(document.createElement("aivax-cover"), { className: "aivax-click-cover" });
  // The focus stays where the first click put it.
  cover.onmousedown = (event) => event.preventDefault();
  let timer = 0;

  /** @param {MouseEvent} event Its `detail` is 0 when a key or a script made it. */
  function coverSpot({ target, detail, clientX, clientY }) {
    if (!detail || !(target instanceof Element && target.closest("button, summary"))) return;
    Object.assign(cover.style, { left: `${clientX}px`, top: `${clientY}px` });
    document.body.append(cover);
    clearTimeout(timer);
    timer = setTimeout(() => cover.remove(), DOUBLE_CLICK_MS);
  }

  /** @param {Event} event A click outside a popover would close the one that the first click has opened. */
  function moveIntoPopover({ target }) {
    if (cover.isConnected && target instanceof Element && !target.matches(":popover-open")) target.append(cover);
  }
  addEventListener("click", coverSpot, true);
  addEventListener("beforetoggle", moveIntoPopover, true);
  addEventListener("input", () => cover.remove());
}
