// Who is chatting: an anonymous visitor with a stored key, or a signed identity, which is never stored.
import { stored } from "./stored.js";

/**
 * Tells a renewed token from another person's. Whether a token is genuine is for the server to say.
 * @param {string} jwt
 */
function personOf(jwt) {
  try {
    return `${JSON.parse(atob(jwt.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).sub}`;
  } catch {
    return jwt && "?";
  }
}

/**
 * @param {string} name
 * @param {(someoneLeft: boolean) => void} onChange
 * @param {AbortSignal} signal
 */
export function visitor(name, onChange, signal) {
  let identity = "";
  const key = stored(name, () => onChange(false), signal);
  const draft = stored(`${name}:draft`, () => {}, signal, "session");
  const otherTabs = new BroadcastChannel(name);
  otherTabs.onmessage = ({ data: person }) => {
    if (!identity || personOf(identity) === person) return;
    identity = "";
    onChange(true);
  };
  signal.addEventListener("abort", () => otherTabs.close());
  return {
    read: () => ({ key: identity ? "" : key.read(), identity, person: personOf(identity), draft: draft.read() }),
    draft,
    /** @param {string} value */
    keep: (value) => identity || key.write(value),
    /** @param {string} jwt "" logs out. */
    become(jwt) {
      const someoneLeft = identity ? personOf(identity) !== personOf(jwt) : !jwt;
      identity = jwt;
      key.write("");
      otherTabs.postMessage(personOf(jwt));
      onChange(someoneLeft);
    },
  };
}
