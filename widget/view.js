// What the host page shows: the launcher, its badge and greeting, and the panel around the frame.
// It uses no innerHTML and no style attribute, so that a strict Content-Security-Policy accepts it.
import { stored } from "./stored.js";
import { FULL_SCREEN, STYLES } from "./styles.js";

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
 * @param {AbortSignal} signal
 */
export function draw(widget, settings, { client = "", inline, position }, frame, signal) {
  const host = document.createElement("aivax-widget");
  const root = make("div", "root");
  const panel = make("div", "panel");
  const launcher = make("button", "launcher");
  const badge = make("span", "badge");
  const greeting = make("div", "greeting");
  const invitation = make("button", "invitation");
  const dismiss = make("button", "dismiss");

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

  launcher.onclick = widget.toggle;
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

  /** @type {Element | null} */
  let opener = null;
  return {
    /** @param {{isOpen: boolean, isReady: boolean, needsFrame: boolean, unread: number}} state */
    update({ isOpen, isReady, needsFrame, unread }) {
      root.classList.toggle("open", isOpen);
      root.classList.toggle("ready", isReady);
      launcher.ariaExpanded = `${isOpen}`;
      launcher.ariaLabel = isOpen ? settings.closeLabel : settings.openLabel + (unread ? ` (${unread})` : "");
      badge.textContent = unread > 9 ? "9+" : `${unread || ""}`;
      if (isOpen) endGreeting();
      if (needsFrame && !frame.parentNode) panel.append(frame);
    },
    takeFocus() {
      opener = document.activeElement;
      frame.focus();
    },
    hasFocus: () => !!shadow.activeElement,
    returnFocus() {
      launcher.focus();
      // It stays on the launcher unless the opener is still there and can take it.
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
