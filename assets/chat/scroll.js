// Keeps the end of the conversation in sight, unless the reader has scrolled away from it.
import { currentView, updateView } from "./view.js";

const NEAR_END = 40;

/** @param {boolean} scrolledUp */
function setScrolledUp(scrolledUp) {
  if (scrolledUp !== currentView().scrolledUp) updateView({ scrolledUp });
}

export function scrollToEnd() {
  setScrolledUp(false);
  const scroller = document.querySelector(".aivax-scroller");
  // The greeting scrolls to its top, and a conversation to its end.
  scroller?.scrollTo({ top: scroller.querySelector(".aivax-welcome") ? 0 : scroller.scrollHeight });
}

/**
 * Brings a part of the conversation into sight. A tall one shows its top, so the end is no longer followed.
 * @param {Element} element
 */
export function reveal(element) {
  element.scrollIntoView({ block: "nearest" });
  setScrolledUp(!isNearEnd(/** @type {Element} */ (element.closest(".aivax-scroller"))));
}

/** @param {Element} scroller */
const isNearEnd = ({ scrollTop, scrollHeight, clientHeight }) => scrollHeight - scrollTop - clientHeight < NEAR_END;

/** @param {Element} scroller */
export function followEnd(scroller) {
  let lastTop = scroller.scrollTop;
  function onScroll() {
    const { scrollTop } = scroller;
    if (isNearEnd(scroller)) setScrolledUp(false);
    else if (scrollTop < lastTop) setScrolledUp(true);
    lastTop = scrollTop;
  }
  const resizes = new ResizeObserver(() => {
    onScroll();
    if (!currentView().scrolledUp) scrollToEnd();
  });
  for (const element of [scroller, ...scroller.children]) resizes.observe(element);
  scroller.addEventListener("scroll", onScroll, { passive: true });
  return () => {
    resizes.disconnect();
    scroller.removeEventListener("scroll", onScroll);
  };
}
