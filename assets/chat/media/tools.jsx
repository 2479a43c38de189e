// What attachments and voice add to the composer: the files to be sent, the recorder and the drop target.
import { useEffect, useState } from "react";
import { useView } from "../view.js";
import { addressOf, Caption } from "./files.jsx";
import { Icon, IconButton } from "./icons.jsx";
import { endRecording } from "./recording.js";
import { sessionPath } from "./session.js";
import { useSpokenReplies } from "./speech.js";
import { remove, takesFiles, upload } from "./uploads.js";
import { say, sizeOf } from "./words.js";

/** @typedef {import("../types").Upload} Upload */

export function Tools() {
  const { uploads, recording, sendsAfterUpload } = useView();
  useSpokenReplies();
  return (
    <>
      {useIsDragging() && takesFiles() && <div className="aivax-drop">{say("drop_here")}</div>}
      {uploads.length > 0 && (
        <ul className="aivax-uploads" aria-label={say("attachments")}>
          {uploads.map((entry) => (
            <Chosen key={entry.id} entry={entry} />
          ))}
        </ul>
      )}
      {sendsAfterUpload && (
        <p className="aivax-note" role="status">
          {say("sends_after_upload")}
        </p>
      )}
      {recording && <Recorder startedAt={recording.startedAt} />}
    </>
  );
}

function useIsDragging() {
  const [isDragging, setDragging] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("dragover", (event) => setDragging(!!event.dataTransfer?.types.includes("Files")), { signal });
    addEventListener("dragleave", (event) => event.relatedTarget || setDragging(false), { signal });
    addEventListener("drop", () => setDragging(false), { signal });
    return () => listening.abort();
  }, []);
  return isDragging;
}

/** @param {{entry: Upload}} props */
function Chosen({ entry }) {
  const { file, stored, problem, percent, canRetry } = entry;
  const { name } = file;
  const phase = problem ? "failed" : stored ? "ready" : "running";
  return (
    <li className={`aivax-file aivax-upload aivax-upload-${phase}`}>
      <span className="aivax-file-icon">{problem ? <Icon name="alert" /> : <Preview entry={entry} />}</span>
      <Caption name={name}>
        {problem && <span role="alert">{problem}</span>}
        {stored && sizeOf(stored.size)}
        {phase === "running" && <progress value={percent} max={100} aria-label={say("uploading", { name })} />}
      </Caption>
      {canRetry && <IconButton name="again" label={say("upload_again", { name })} onClick={() => upload(entry)} />}
      <IconButton name="close" label={say("remove_file", { name })} onClick={() => remove(entry)} />
    </li>
  );
}

/**
 * The server's thumbnail, because most browsers cannot draw a phone's HEIC photo.
 * @param {{entry: Upload}} props
 */
function Preview({ entry: { file, stored } }) {
  const [failed, setFailed] = useState(false);
  if (stored?.kind === "image" && !failed && sessionPath()) {
    return <img src={`${addressOf(stored)}?preview=1`} alt="" onError={() => setFailed(true)} />;
  }
  return <Icon name={file.type.startsWith("audio/") ? "sound" : "file"} />;
}

/** @param {HTMLElement | null} button Preact leaves `autoFocus` to the browser, which heeds it once a page. */
const takeFocus = (button) => button?.focus();

/** @param {{startedAt: number | null}} props */
function Recorder({ startedAt }) {
  const [now, setNow] = useState(0);
  useEffect(() => {
    const ticking = setInterval(() => setNow(Date.now()), 250);
    return () => clearInterval(ticking);
  }, []);
  const seconds = startedAt ? Math.max(0, Math.floor((now - startedAt) / 1000)) : 0;
  return (
    <div className="aivax-recorder" onKeyDown={({ key }) => key === "Escape" && endRecording("discard")}>
      <IconButton name="bin" label={say("cancel_recording")} ref={takeFocus} onClick={() => endRecording("discard")} />
      {startedAt && (
        <span className="aivax-timer" role="timer">
          {Math.floor(seconds / 60)}:{`${seconds % 60}`.padStart(2, "0")}
        </span>
      )}
      <p role="status">{say(startedAt ? "recording" : "microphone_asking")}</p>
      {startedAt && (
        <IconButton
          name="send"
          label={say("send_recording")}
          className="aivax-send"
          ref={takeFocus}
          onClick={() => endRecording("send")}
        />
      )}
    </div>
  );
}
