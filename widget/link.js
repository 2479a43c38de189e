// The chat page's frame, and the messages to and from it.

const PATIENCE_MS = 20_000;

/**
 * @param {string} address
 * @param {(message: import("./widget").FromChat) => void} onMessage
 * @param {AbortSignal} signal
 */
export function link(address, onMessage, signal) {
  const { origin } = new URL(address);
  const frame = document.createElement("iframe");
  frame.src = address;
  frame.allow = "microphone; autoplay; clipboard-write";
  /** @type {Window | null | undefined} A frame that is put back in the page has a new window. */
  let greeter;
  const isReady = () => !!greeter && greeter === frame.contentWindow;

  addEventListener(
    "message",
    (event) => {
      if (event.origin !== origin || event.source !== frame.contentWindow || !event.data) return;
      if (event.data.type === "aivax:ready") greeter = frame.contentWindow;
      onMessage(event.data);
    },
    { signal },
  );
  // A frame that the browser refuses to show still reports that it has loaded.
  frame.onload = () =>
    setTimeout(() => {
      if (isReady() || !frame.isConnected) return;
      const message = "The chat did not load. Check allowedFrameOrigins and this page's frame-src.";
      onMessage({ type: "aivax:error", code: "frame_failed", message });
    }, PATIENCE_MS);

  return {
    frame,
    isReady,
    /** @param {import("./widget").ToChat} message */
    post: (message) => isReady() && greeter?.postMessage(message, origin),
  };
}
