// Stops a double tap from pressing two controls. A press often replaces its control (Stop for Send, the next
// Allow for this one), so an invisible element covers the spot for a moment and takes the second tap.

const DOUBLE_CLICK_MS = 500;

export function absorbSecondClicks() {
  // A custom tag, so that no style of a popover moves the cover once it is inside one.
  const cover = Object.assign(document.createElement("aivax-cover"), { className: "aivax-click-cover" });
  // The focus stays where the first click put it.
  cover.onmousedown = (event) => event.preventDefault();
  let timer = 0;

  /** @param {MouseEvent} event Its `detail` is 0 when a key or a script made it. */
  function coverSpot({ target, detail, clientX, clientY }) {
    if (!detail || !(target instanceof Element && target.closest("button, summary, sup a, .aivax-cited-file"))) return;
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
