// The attachments of a message in the thread.
import { useState } from "react";
import { Icon } from "./icons.jsx";
import { sessionPath } from "./session.js";
import { say, sizeOf } from "./words.js";

/** @typedef {import("../types").Attached} Attached */

/** @param {Attached} file */
export const addressOf = (file) => `${sessionPath()}/files/${file.id}`;

/** @param {{files?: Attached[]}} props */
export function Files({ files = [] }) {
  return (
    <div className="aivax-files">
      {files.map((file, index) => (
        <Shown key={index} file={file} />
      ))}
    </div>
  );
}

/** @param {{file: Attached}} props */
function Shown({ file }) {
  // What this browser cannot show or play can still be downloaded.
  const [failed, setFailed] = useState(false);
  const kind = file.id && !failed && sessionPath() ? file.kind : "";
  const address = addressOf(file);
  const link = file.id ? { href: address, target: "_blank", rel: "noreferrer" } : {};
  const onError = () => setFailed(true);
  const playable = { src: address, controls: true, preload: "metadata", "aria-label": file.name, onError };
  if (kind === "audio") return <audio className="aivax-audio" {...playable} />;
  if (kind === "video") return <video className="aivax-video" playsInline {...playable} />;
  if (kind === "image") {
    return (
      <a className="aivax-image" title={file.name} {...link}>
        <img loading="lazy" src={`${address}?preview=1`} alt={file.name} onError={onError} />
      </a>
    );
  }
  return (
    <a className="aivax-file" {...link}>
      <span className="aivax-file-icon">
        <Icon name="file" />
      </span>
      <Caption name={file.name || say("attachment")}>{file.size > 0 && sizeOf(file.size)}</Caption>
    </a>
  );
}

/** @param {{name: string, children: import("react").ReactNode}} props */
export const Caption = ({ name, children }) => (
  <span className="aivax-file-caption">
    <bdi className="aivax-file-name" title={name}>
      {name}
    </bdi>
    <small>{children}</small>
  </span>
);
