// Sends dropped or picked files one at a time, and lists what became of each.
import { useRef, useState } from "react";
import "./upload.css";

/** @typedef {{ summary?: string, problems?: string[], error?: string }} Reply */
/** @typedef {{ file: File, sent: number, reply?: Reply }} Upload */

/** XMLHttpRequest, because fetch does not report how much it has sent.
 * @param {string} action
 * @param {File} file
 * @param {(sent: number) => void} onProgress
 * @returns {Promise<Reply | null>} */
function post(action, file, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${action}?${new URLSearchParams({ name: file.name })}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onloadend = () => resolve(request.response);
    request.send(file);
  });
}

/** The server knows a file by its name, so namesakes from different folders are numbered: "faq (2).md".
 * @param {File[]} files */
function namedApart(files) {
  const given = new Set(files.map((file) => file.name));
  const used = new Set();
  return files.map((file) => {
    let name = file.name;
    for (let number = 2; used.has(name) || (name !== file.name && given.has(name)); number++) {
      name = file.name.replace(/(\.[^.]*)?$/, ` (${number})$1`);
    }
    used.add(name);
    return name === file.name ? file : new File([file], name, { type: file.type });
  });
}

/** @param {any} props */
export function DropZone({ action, accept, maxBytes, words, onDone, children }) {
  const [uploads, setUploads] = useState(/** @type {Upload[]} */ ([]));
  const [over, setOver] = useState(false);
  const queue = useRef(Promise.resolve());

  /** @param {File} file */
  const send = async (file) => {
    /** @param {Partial<Upload>} change */
    const update = (change) => setUploads((all) => all.map((one) => (one.file === file ? { ...one, ...change } : one)));
    if (file.size > maxBytes) return update({ reply: { error: words.tooLarge } });
    const reply = (await post(action, file, (sent) => update({ sent }))) ?? { error: words.unreachable };
    update({ reply });
    if (!reply.error) onDone();
  };

  /** @param {FileList | null} list */
  const add = (list) => {
    const files = namedApart([...(list ?? [])]);
    setUploads((all) => [...all.filter((one) => !one.reply), ...files.map((file) => ({ file, sent: 0 }))]);
    for (const file of files) queue.current = queue.current.then(() => send(file));
  };

  return (
    <div className="stack">
      <label
        className={over ? "drop-zone over" : "drop-zone"}
        onDragOver={(event) => (event.preventDefault(), setOver(true))}
        onDragLeave={() => setOver(false)}
        onDrop={(event) => (event.preventDefault(), setOver(false), add(event.dataTransfer.files))}
      >
        {children}
        <strong>{words.label}</strong>
        <span className="muted">{words.hint}</span>
        <input
          type="file"
          multiple
          accept={accept}
          onChange={({ target }) => (add(target.files), (target.value = ""))}
        />
      </label>
      {uploads.map((upload, index) => (
        <Outcome key={index} {...upload} />
      ))}
    </div>
  );
}

/** @param {Upload} props */
function Outcome({ file, sent, reply }) {
  // With no summary or error, the page itself shows the outcome.
  if (reply && !reply.error && !reply.summary) return null;
  const tone = !reply ? "" : reply.error ? "bad" : reply.problems?.length ? "warn" : "good";
  return (
    <div className={`callout ${tone}`} role="status">
      <div>
        <strong>{file.name}</strong>
        {reply ? <p>{reply.error ?? reply.summary}</p> : <progress aria-label={file.name} value={sent} max={file.size} />}
        {reply?.problems?.map((problem, index) => (
          <p key={index}>{problem}</p>
        ))}
      </div>
    </div>
  );
}
