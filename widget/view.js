// What the host page shows: the launcher, its badge and greeting, and the panel around the frame.
// It uses no innerHTML and no style attribute, so that a strict Content-Security-Policy accepts it.
import { stored } from "./stored.js";
import { FULL_SCREEN, STYLES } from "./styles.js";

const DOUBLE_CLICK_MS = 400;

/**
 * @param {string} tag
 * @param {string} name Its class, and the name by which the host page's `::part()` reaches it.
 */
const make = (tag, name) => Object.assign(document.createElement(tag), { className: name, part: name });

/**
 * @param {import("./widget").Widget} widget
 * @param {import("./widget").LauncherSettings} settings
 * @param {DOMStringMap} tag The script tag's `data-*` attributes.
 * @param {HTMLIFrameElement} frame
 * @param {() => void} retry
 * @param {AbortSignal} signal
 */
export function draw(widget, settings, { client = "", inline, position }, frame, retry, signal) {
  const host = document.createElement("aivax-widget");
  const root = make("div", "root");
  const panel = make("div", "panel");
  const launcher = make("button", "launcher");
  const badge = make("span", "badge");
  const greeting = make("div", "greeting");
  const invitation = make("button", "invitation");
  const dismiss = make("button", "dismiss");
  const trouble = make("p", "trouble");
  const again = make("button", "again");

  host.dataset.client = client.trim();
  root.dataset.theme = settings.theme;
  panel.role = inline ? "region" : "dialog";
  panel.ariaLabel = frame.title = settings.title;
  root.style.setProperty("--primary", settings.primaryColor);
  launcher.append(badge);
  invitation.dir = "auto";
  dismiss.ariaLabel = settings.dismissLabel;
  invitation.append(settings.greeting);
  dismiss.append("×");
  greeting.append(invitation, dismiss);
  trouble.role = "alert";
  again.append(settings.retryLabel);
  trouble.append(settings.failedText, again);
  root.append(panel);
  const shadow = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLES);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(root);

  const greeted = stored(`aivax:greeted:${settings.greeting}`, () => greeting.remove(), signal);
  function endGreeting() {
    if (greeting.parentNode) greeted.write("yes");
    greeting.remove();
  }
  if (inline) {
    host.dataset.inline = "";
  } else {
    if (settings.greeting && !greeted.read()) root.append(greeting);
    root.append(launcher);
    takeCorner(host, root, (position || settings.position).toLowerCase());
    followKeyboard(root, signal);
  }

  let clickedAt = -Infinity;
  launcher.onclick = ({ detail, timeStamp }) => {
    // The second click of a double click would undo the first. A key's click has no detail.
    if (!detail || timeStamp - clickedAt > DOUBLE_CLICK_MS) widget.toggle();
    clickedAt = timeStamp;
  };
  again.onclick = () => {
    retry();
    frame.focus();
  };
  invitation.onclick = widget.open;
  dismiss.onclick = () => {
    endGreeting();
    launcher.focus();
  };
  root.addEventListener("keydown", (event) => event.key === "Escape" && widget.close());
  // On a phone the panel covers the page, and would hide whatever takes the focus there.
  /** @param {FocusEvent} event */
  const uncover = (event) => event.target !== host && matchMedia(FULL_SCREEN).matches && widget.close();
  addEventListener("focusin", uncover, { signal });

  // Single-page apps replace the body or the container, and may draw the container late.
  const attach = () => host.isConnected || document.querySelector(inline || "body")?.append(host);
  attach();
  const watcher = new MutationObserver(attach);
  watcher.observe(document, { childList: true, subtree: true });
  signal.addEventListener("abort", () => {
    watcher.disconnect();
    host.remove();
  });

  let attempt = 0;
  /**
   * Offers a retry if the frame does not reach `stage` in time. The frame keeps loading meanwhile.
   * @param {"ready" | "shown"} stage
   * @param {number} seconds
   */
  function expect(stage, seconds) {
    const watched = attempt;
    const isLate = () => watched === attempt && frame.isConnected && !root.classList.contains(stage);
    setTimeout(() => isLate() && panel.append(trouble), seconds * 1000);
  }
  // `load` also fires for the browser's own error page.
  frame.addEventListener("load", () => {
    expect("ready", 2);
    expect("shown", 8);
  });

  /** @type {Element | null} */
  let opener = null;
  return {
    /** @param {import("./widget").LoaderState} state */
    update({ isOpen, isReady, isShown, needsFrame, count: unread }) {
      root.classList.toggle("open", isOpen);
      root.classList.toggle("ready", isReady);
      root.classList.toggle("shown", isShown);
      launcher.ariaExpanded = `${isOpen}`;
      launcher.ariaLabel = isOpen ? settings.closeLabel : settings.openLabel + (unread ? ` (${unread})` : "");
      badge.textContent = unread > 9 ? "9+" : `${unread || ""}`;
      if (isOpen) endGreeting();
      if (isShown) trouble.remove();
      if (needsFrame && !frame.parentNode) {
        panel.replaceChildren(frame);
        attempt++;
        expect("ready", 10);
      }
    },
    takeFocus() {
      opener = document.activeElement;
      frame.focus();
    },
    hasFocus: () => !!shadow.activeElement,
    returnFocus() {
      launcher.focus();
      // The focus stays on the launcher, unless the element that opened the chat can still take it.
      if (opener instanceof HTMLElement) opener.focus();
    },
  };
}

/**
 * Launchers that share a corner stand side by side.
 * @param {HTMLElement} host
 * @param {HTMLElement} root
 * @param {string} position
 */
function takeCorner(host, root, position) {
  if (position === "left" || position === "right") root.dir = position === "left" ? "rtl" : "ltr";
  const corner = root.dir || getComputedStyle(document.body ?? document.documentElement).direction;
  let place = 0;
  while (document.querySelector(`aivax-widget[data-place=${corner}${place}]`)) place++;
  host.dataset.place = corner + place;
  root.style.setProperty("--place", `${place}`);
}

/**
 * An on-screen keyboard shrinks and scrolls the visual viewport, and leaves CSS's viewport as it was.
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
function followKeyboard(root, signal) {
  const visible = /** @type {VisualViewport} */ (visualViewport);
  function fit() {
    const isZoomed = visible.scale > 1.01;
    root.style.setProperty("--top", isZoomed ? "0" : `${visible.offsetTop}px`);
    root.style.setProperty("--height", isZoomed ? "100%" : `${visible.height}px`);
  }
  for (const name of ["resize", "scroll"]) visible.addEventListener(name, fit, { signal });
  fit();
}
