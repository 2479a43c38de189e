// The two places where a form appears: in an answer, and before the chat.
import { useEffect, useState } from "react";
import { focusInput, sendText } from "../composer/composer.js";
import { openSession, sessionPath } from "../media/session.js";
import { useView } from "../view.js";
import { Fields } from "./form-fields.jsx";
import { Glyph } from "./glyph.jsx";

/** @typedef {import("./types").FormPart} FormPart */

/** @type {(route: string, answers: import("./types").Answers) => Promise<import("./types").Verdict>} */
const post = (route, answers) =>
  fetch(`${sessionPath()}/${route}`, { method: "POST", body: JSON.stringify(answers) }).then((reply) => reply.json());

/** @param {{part: FormPart, messageId?: string}} props */
export function AskedForm({ part, messageId }) {
  const { bubbles, outgoing, answering, strings } = useView();
  // The answers are sent under this id, by which the form is known to be done after a reload too.
  const answerId = `form:${part.id}`;

  /** @param {import("./types").Answers} answers */
  async function submit(answers) {
    const verdict = await post(`forms/${part.id}`, answers);
    return verdict.text && !sendText(verdict.text, [], answerId) ? { error: strings.not_reached } : verdict;
  }

  if (!messageId) return null;
  if (!bubbles.some(({ id }) => id === answerId)) {
    return <Fields form={part} action={strings.send} isBusy={answering || Boolean(outgoing)} onSubmit={submit} />;
  }
  return (
    <p className="aivax-form aivax-form-sent">
      <Glyph name="done" />
      <bdi>{part.title ?? part.words.label}</bdi>
      <span>{part.words.sent}</span>
    </p>
  );
}

/** Whatever one visitor has typed or skipped is gone when the next one comes. */
export const FormBeforeChat = () => <LeadForm key={useView().visit} />;

function LeadForm() {
  const { look, bubbles, outgoing, isSynced, isUnproven, key, offline } = useView();
  const [form, setForm] = useState(/** @type {FormPart | null} */ (null));
  const [isSkipped, setSkipped] = useState(false);
  const [attempts, setAttempts] = useState(0);
  const isRequired = look?.leadForm === "Required";
  const isWanted = isSynced && !isUnproven && (isRequired || !(isSkipped || bubbles.length || outgoing));

  // Each attempt reads the form again, since a refusal may mean that the operator has changed it.
  useEffect(() => {
    if (!isWanted || offline) return;
    const reading = new AbortController();
    fetch(`${sessionPath() || location.pathname.replace(/\/$/, "")}/lead-form`, { signal: reading.signal })
      .then(async (reply) => reply.ok && setForm((await reply.json()).form))
      .catch(() => null);
    return () => reading.abort();
  }, [isWanted, offline, key, look, attempts]);

  const isShown = isWanted && form !== null;
  // The message box is hidden while a required form shows, so it can take the focus only afterwards.
  useEffect(() => {
    if (!isShown && (attempts || isSkipped)) focusInput();
  }, [isShown]);

  /** @param {import("./types").Answers} answers */
  async function submit(answers) {
    await openSession();
    const verdict = await post("lead-form", answers);
    if (!verdict.problems && !verdict.error) setForm(null);
    setAttempts(attempts + 1);
    return verdict;
  }

  if (!isShown) return null;
  return (
    <div className={isRequired ? "aivax-lead aivax-lead-required" : "aivax-lead"}>
      <Fields form={form} action={form.words.start} onSkip={isRequired ? undefined : () => setSkipped(true)} onSubmit={submit} />
    </div>
  );
}
