// The loader that host pages include. It draws a launcher, and frames the chat page on first open.
// It uses no innerHTML and no inline style attribute, so that a strict Content-Security-Policy accepts it.
import { icon, make } from "./dom.js";
import { keyStore } from "./key-store.js";
import { STYLES } from "./styles.js";

const BUBBLE = "M12 3c5 0 9 3.6 9 8s-4 8-9 8c-1 0-2-.1-2.9-.4L4 21l1.2-4.7C3.8 14.9 3 13 3 11c0-4.4 4-8 9-8z";
const CHEVRON = "m6 9.5 6 6 6-6";

/** @param {HTMLScriptElement} script */
async function start(script) {
  const { client, talkUrl } = script.dataset;
  if (!client && !talkUrl) throw new Error("the script tag needs data-client or data-talk-url.");
  const chatUrl = new URL(talkUrl?.trim() || `/embed/${encodeURIComponent(client?.trim() ?? "")}`, script.src);
  const page = chatUrl.origin + chatUrl.pathname.replace(/\/$/, "");

  const reply = await fetch(`${page}/widget.json`, { credentials: "omit" });
  const settings = await reply.json();
  if (!reply.ok) throw new Error(settings.error);
  if (!document.body) await new Promise((parsed) => addEventListener("DOMContentLoaded", parsed));
  const mounted = [...document.querySelectorAll("aivax-widget")];
  if (!mounted.some((host) => host.getAttribute("data-chat") === page)) mount(page, settings, !talkUrl);
}

/**
 * @param {string} page The chat page's address.
 * @param {import("./widget").LauncherSettings} settings
 * @param {boolean} anonymous Whether the loader keeps the visitor's key.
 */
function mount(page, settings, anonymous) {
  const chatOrigin = new URL(page).origin;
  const frame = make("iframe", { title: settings.title, allow: "microphone; autoplay; clipboard-write" });
  const panel = make("div", { class: "panel", part: "panel", role: "dialog", "aria-label": settings.title });
  const launcher = make("button", { class: "launcher", part: "launcher", type: "button" });
  launcher.append(icon("bubble", BUBBLE), icon("chevron", CHEVRON));
  const root = make("div", { class: "root" });
  root.style.setProperty("--primary", settings.primaryColor);
  root.append(panel, launcher);

  const host = document.createElement("aivax-widget");
  host.dataset.chat = page;
  const shadow = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLES);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(root);

  /** @param {import("./widget").ToChat} message */
  const post = (message) => frame.contentWindow?.postMessage(message, chatOrigin);
  const greet = () => post({ type: "aivax:visitor", key: keys?.read() ?? "" });
  const keys = anonymous ? keyStore(`aivax:${page}`, greet) : null;

  let isOpen = false;
  /** @param {boolean} open */
  function show(open) {
    isOpen = open;
    root.classList.toggle("open", open);
    launcher.setAttribute("aria-expanded", `${open}`);
    launcher.setAttribute("aria-label", open ? settings.closeLabel : settings.openLabel);
    if (!open) return;
    if (!frame.isConnected) {
      frame.src = `${page}?host=${encodeURIComponent(location.origin)}`;
      panel.append(frame);
    }
    frame.focus();
    post({ type: "aivax:opened" });
  }
  function close() {
    show(false);
    launcher.focus();
  }

  launcher.addEventListener("click", () => show(!isOpen));
  root.addEventListener("keydown", (event) => event.key === "Escape" && close());
  addEventListener("message", (event) => {
    if (event.origin !== chatOrigin || event.source !== frame.contentWindow) return;
    /** @type {import("./widget").FromChat} */
    const message = event.data;
    if (message?.type === "aivax:ready") {
      root.classList.add("ready");
      greet();
    }
    if (message?.type === "aivax:visitor") keys?.write(message.key);
    if (message?.type === "aivax:close") close();
  });

  show(false);
  document.body.append(host);
}

start(/** @type {HTMLScriptElement} */ (document.currentScript)).catch((error) =>
  console.error(`The chat widget did not start: ${error.message}`),
);
