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
  const replaced = stored(`${name}:replaced`, () => {}, signal, "session");
  const otherTabs = new BroadcastChannel(name);
  otherTabs.onmessage = ({ data: person }) => {
    if (!identity || personOf(identity) === person) return;
    identity = "";
    onChange(true);
  };
  signal.addEventListener("abort", () => otherTabs.close());

  /** @param {string} jwt "" logs out. */
  function become(jwt) {
    const someoneLeft = identity ? personOf(identity) !== personOf(jwt) : !jwt;
    if (someoneLeft || key.read()) replaced.write(someoneLeft ? "" : "yes");
    identity = jwt;
    key.write("");
    otherTabs.postMessage(personOf(jwt));
    onChange(someoneLeft);
  }

  return {
    /** Describes the visitor to the chat page. A replaced anonymous conversation is reported only once. */
    introduce() {
      const isReplaced = !!(identity && replaced.read());
      if (isReplaced) replaced.write("");
      return { key: identity ? "" : key.read(), identity, person: personOf(identity), draft: draft.read(), isReplaced };
    },
    draft,
    /** @param {string} value */
    keep: (value) => identity || key.write(value),
    become,
    /** The page says that nobody is signed in. Whoever was is signed out, and an anonymous visitor stays. */
    beNobody() {
      if (identity) return become("");
      otherTabs.postMessage("");
      // A draft is a JSON list that begins with its writer, who is "" if anonymous.
      if (/^\["[^"]/.test(draft.read())) onChange(true);
    },
  };
}
