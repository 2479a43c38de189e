import "./media.css";

export { Files } from "./files.jsx";
export { endRecording, record } from "./recording.js";
export { toggleSpeech } from "./speech.js";
export { Tools } from "./tools.jsx";
export { attach } from "./uploads.js";
