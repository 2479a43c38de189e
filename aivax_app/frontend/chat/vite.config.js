// Bundles the chat page apart from the console. Each edit stops the build if its target has changed.
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const CONSOLE_STATES = "aivax_app___ui___console___";
const STOOD_IN_FOR = ["@emotion/react", "mergician", "react-router", "universal-cookie", "$/utils/helpers/upload"];

function replaced(source, pattern, replacement) {
  if (source.search(pattern) < 0) throw new Error(`${pattern} is gone; update frontend/chat/vite.config.js.`);
  return source.replace(pattern, replacement);
}

function withoutConsole(source) {
  if (!source.includes('clientStorage = {"cookies": {}')) throw new Error("The chat's bundle has no rx.Cookie.");
  const trimmed = replaced(source, /(?<=^export const initialState = ).*/m, (json) => {
    const states = Object.entries(JSON.parse(json));
    const kept = states.filter(([name]) => !name.includes(CONSOLE_STATES));
    if (kept.length === states.length) throw new Error("Reflex names its states differently now.");
    return JSON.stringify(Object.fromEntries(kept));
  });
  // The list has a hash for each State of the app. When it is empty, the server sends the chat's few defaults.
  return replaced(trimmed, /(?<=^export const initialStateHashes = ).*/m, "[]");
}

/** Reflex does not expose its socket, so this adds a call that passes it to connection.js. */
function withWatchedSocket(source) {
  const watched = replaced(source, /socket\.current\.auth = bootAuth\(true\);/, "$& watchSocket(socket.current);");
  return `import { watchSocket } from "$/public/chat/connection.js";\n${watched}`;
}

const EDITS = {
  "/utils/context.jsx": withoutConsole,
  // A direct eval forbids the minifier to rename or drop anything in its file.
  "/utils/state.js": (source) => replaced(withWatchedSocket(source), /\beval\(/g, "(0, eval)("),
  "/engine.io-client/build/esm/transports/index.js": (source) =>
    replaced(source, /webtransport: WT,\s*polling: XHR,/, ""),
  "/engine.io-client/build/esm/index.js": (source) =>
    replaced(source, /^export .*\/(polling-.*|webtransport\.js";)$/gm, ""),
  "/socket.io-client/build/esm/index.js": (source) => replaced(source, /^export \{ Fetch, .*$/m, ""),
};

function edits() {
  const waiting = new Set(Object.keys(EDITS));
  return {
    name: "chat-edits",
    enforce: "pre",
    transform(source, id) {
      const file = Object.keys(EDITS).find((ending) => id.endsWith(ending));
      waiting.delete(file);
      return file ? { code: EDITS[file](source), map: null } : null;
    },
    generateBundle(_, bundle) {
      if (waiting.size) this.error(`${[...waiting]} is gone; update frontend/chat/vite.config.js.`);
      if (Object.values(bundle).some((file) => file.isEntry && /[{,]css:/.test(file.code))) {
        this.error("A chat component has style props, which need emotion. Give it a class name instead.");
      }
    },
  };
}

export default {
  root: path(".."),
  publicDir: false,
  plugins: [edits()],
  resolve: {
    alias: [
      ...STOOD_IN_FOR.map((find) => ({ find, replacement: path("stand-ins.js") })),
      // Preact does React's work here in an eighth of the bytes.
      { find: /^react(-dom)?(?=$|\/)/, replacement: "preact/compat" },
      { find: "$", replacement: path("..") },
    ],
  },
  build: {
    outDir: "build/client",
    emptyOutDir: false,
    manifest: "chat-manifest.json",
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: {
      input: { chat: path("entry.js") },
      // One file for all that the first paint needs: it compresses better, and costs one set of headers.
      output: { codeSplitting: { groups: [{ name: "chat", tags: ["$initial"] }] } },
      preserveEntrySignatures: false,
    },
  },
};
