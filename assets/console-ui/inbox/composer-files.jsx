// The files of a reply. Each is uploaded when it is chosen, and then kept with the draft.
import { useEffect, useRef, useState } from "react";
import { keep, recall } from "../tab-storage.js";
import { ask } from "../requests.js";

/** @typedef {import("../forms/composer.jsx").Attached} Attached */
/** @typedef {{ id: number, name: string, problem?: string }} Unfinished */

/** Office programs copy a picture of the selection along with its text, which is what was meant.
 * @param {DataTransfer} clipboard */
export const pastedFiles = ({ files, types }) =>
  types.includes("text/plain") && types.includes("text/html") ? [] : [...files];

/** @type {(folder: string, draft: any, limits: any, words: any) => any} */
export function useUploads(folder, draft, limits, words) {
  // An upload that a reload or another conversation cut short comes back as failed.
  const [unfinished, setUnfinished] = useState(
    /** @returns {Unfinished[]} */ () =>
      (recall(folder) ?? []).map((/** @type {Unfinished} */ one) => ({ problem: words.fileLost, ...one })),
  );
  useEffect(() => void keep(folder, unfinished.length ? unfinished : null), [unfinished]);
  const requests = useRef(/** @type {Map<number, AbortController>} */ (new Map()));
  /** @param {number} id */
  const dismiss = (id) => {
    requests.current.get(id)?.abort();
    setUnfinished((now) => now.filter((one) => one.id !== id));
  };

  /** @type {(file: File, id: number) => Promise<void>} */
  const upload = async (file, id) => {
    const request = new AbortController();
    requests.current.set(id, request);
    try {
      const url = `${folder}?name=${encodeURIComponent(file.name)}`;
      const stored = await ask(url, { method: "POST", body: file, signal: request.signal }, words.unreachable);
      draft.changeFiles((/** @type {Attached[]} */ files) => [...files, stored]);
      dismiss(id);
    } catch (/** @type {any} */ error) {
      setUnfinished((now) => now.map((one) => (one.id === id ? { ...one, problem: error.message } : one)));
    }
  };

  return {
    folder,
    unfinished,
    // A failed file also holds the reply back, so that it is never sent without one that was meant to go.
    areUnfinished: unfinished.length > 0,
    files: draft.files,
    dismiss,
    /** @param {string} id */
    remove: (id) => draft.changeFiles((/** @type {Attached[]} */ files) => files.filter((file) => file.id !== id)),
    /** @param {File[]} files */
    add(files) {
      let room = limits.files - draft.files.length - unfinished.filter(({ problem }) => !problem).length;
      const added = files.map((file) => {
        const id = Math.random();
        if (file.size > limits.fileBytes) return { id, name: file.name, problem: words.fileTooLarge };
        if (room-- <= 0) return { id, name: file.name, problem: words.tooManyFiles };
        upload(file, id);
        return { id, name: file.name };
      });
      // Choosing a failed file again replaces it.
      const isReplaced = (/** @type {Unfinished} */ one) => one.problem && files.some(({ name }) => name === one.name);
      setUnfinished((now) => [...now.filter((one) => !isReplaced(one)), ...added]);
    },
  };
}

/** @param {number} bytes */
const sizeOf = (bytes) => (bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.max(1, Math.round(bytes / 1e3))} kB`);

/** @param {any} props */
export function Files({ uploads, words }) {
  if (!uploads.files.length && !uploads.unfinished.length) return null;
  /** @type {(name: string, onClick: () => void) => any} */
  const remove = (name, onClick) => (
    <button type="button" aria-label={words.remove.replace("%s", () => name)} onClick={onClick}>
      ×
    </button>
  );
  return (
    <ul className="chosen">
      {uploads.files.map((/** @type {Attached} */ file) => (
        <li key={file.id}>
          {file.kind === "image" && <img src={`${uploads.folder}/${file.id}?preview=1`} alt="" />}
          <bdi>{file.name}</bdi>
          <small>{sizeOf(file.size)}</small>
          {remove(file.name, () => uploads.remove(file.id))}
        </li>
      ))}
      {uploads.unfinished.map((/** @type {Unfinished} */ one) => (
        <li key={one.id} className={one.problem && "failed"}>
          <bdi>{one.name}</bdi>
          <small role="status">{one.problem ?? words.uploading}</small>
          {remove(one.name, () => uploads.dismiss(one.id))}
        </li>
      ))}
    </ul>
  );
}
