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

/** @param {Element} scroller */
export function followEnd(scroller) {
  let lastTop = scroller.scrollTop;
  function onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END) setScrolledUp(false);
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
