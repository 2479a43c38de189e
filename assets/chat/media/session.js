// The visitor's session key, which the routes for files and speech require.
import { keepKey } from "../host/host.js";
import { currentView } from "../view.js";
import { say } from "./words.js";

/** A refusal by the server, worded for the visitor. Any other error is a network failure. */
export class Refusal extends Error {
  /** @param {{error: string, canRetry: boolean}} reply */
  constructor({ error, canRetry }) {
    super(error);
    this.canRetry = canRetry;
  }
}

const pagePath = () => location.pathname.replace(/\/$/, "");

/** Empty for an anonymous visitor who has no session yet. */
export function sessionPath() {
  const { key } = currentView();
  if (pagePath().startsWith("/chat/")) return pagePath();
  return key ? `/chat/${encodeURIComponent(key)}` : "";
}

/** @param {string} path */
export async function post(path) {
  const reply = await fetch(path, { method: "POST" });
  if (!reply.ok) throw new Refusal(await reply.json());
  return reply;
}

/** @type {Promise<void> | null} */
let opening = null;

/** Files that are chosen together share one new session. */
export async function openSession() {
  if (currentView().isPreview) throw new Refusal({ error: say("preview"), canRetry: false });
  // A signed-in visitor's files never go to an anonymous session.
  while (currentView().isUnproven && !currentView().isSynced) await new Promise((later) => setTimeout(later, 100));
  if (currentView().identity && !sessionPath()) throw new Refusal({ error: say("problem_identity_invalid"), canRetry: true });
  // A first message that is on its way opens the session itself.
  while (!sessionPath() && currentView().outgoing) await new Promise((later) => setTimeout(later, 100));
  if (sessionPath()) return;
  const { visit } = currentView();
  opening ??= post(`${pagePath()}/sessions`)
    .then((reply) => reply.json())
    .then(({ key }) => void (currentView().visit === visit && keepKey(key)))
    .finally(() => (opening = null));
  await opening;
}
