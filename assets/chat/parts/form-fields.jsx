// A form's fields. The server checks the answers, and words each problem in the visitor's language.
import { useEffect, useId, useRef, useState } from "react";
import { Refusal } from "../media/session.js";
import { useView } from "../view.js";

/** @typedef {import("./types").Verdict} Verdict */

/** @type {Record<string, import("react").InputHTMLAttributes<HTMLInputElement>>} */
const INPUTS = {
  Text: { dir: "auto" },
  Email: { inputMode: "email", autoComplete: "email", autoCapitalize: "none", spellCheck: "false", dir: "ltr" },
  Phone: { type: "tel", autoComplete: "tel", dir: "ltr" },
  Number: { inputMode: "decimal", dir: "ltr" },
  Date: { type: "date", max: "9999-12-31" },
};
const CONSENT = "consent";

/**
 * @param {{form: import("./types").FormPart, action: string, isBusy?: boolean, onSkip?: () => void,
 *   onSubmit: (answers: import("./types").Answers) => Promise<Verdict>}} props
 */
export function Fields({ form: { title, fields, consent, words }, action, isBusy, onSkip, onSubmit }) {
  const { strings, look } = useView();
  const id = useId();
  const element = useRef(/** @type {HTMLFormElement | null} */ (null));
  const [verdict, setVerdict] = useState(/** @type {Verdict} */ ({}));
  const [edited, setEdited] = useState(/** @type {string[]} */ ([]));
  const [isSending, setSending] = useState(false);

  useEffect(() => {
    element.current?.querySelector(/** @type {"input"} */ ("[aria-invalid=true]"))?.focus();
  }, [verdict]);

  /** @param {import("react").SyntheticEvent<HTMLFormElement>} event */
  async function submit(event) {
    event.preventDefault();
    if (isSending || isBusy) return;
    const data = new FormData(event.currentTarget);
    const values = Object.fromEntries(fields.map(({ name }, index) => [name, `${data.get(`field${index}`)}`]));
    setSending(true);
    const answered = await onSubmit({ values, consent: data.has(CONSENT) ? consent : null }).catch((error) => ({
      error: error instanceof Refusal ? error.message : strings.not_reached,
    }));
    setVerdict(answered);
    setEdited([]);
    setSending(false);
  }

  /**
   * The attributes that tie a control to its problem, and the problem itself.
   * @param {string} name Its name on the server.
   * @param {string} control Its name in the page, which a label must not choose.
   */
  function checked(name, control) {
    const problem = !edited.includes(name) && verdict.problems?.find(({ field }) => field === name)?.message;
    const problemId = `${id}-${control}-problem`;
    const attributes = {
      id: `${id}-${control}`,
      name: control,
      "aria-invalid": Boolean(problem),
      "aria-describedby": problem ? problemId : undefined,
      onChange: () => problem && setEdited([...edited, name]),
    };
    return { attributes, note: problem && <p id={problemId} className="aivax-field-problem">{problem}</p> };
  }

  const agreement = checked(CONSENT, CONSENT);
  return (
    <form ref={element} className="aivax-form" aria-label={title ?? words.label} noValidate onSubmit={submit}>
      {title && (
        <p className="aivax-form-title">
          <bdi>{title}</bdi>
        </p>
      )}
      {fields.map((field, index) => {
        const { attributes, note } = checked(field.name, `field${index}`);
        return (
          <div key={field.name} className="aivax-field">
            <label htmlFor={attributes.id}>
              <bdi>{field.label}</bdi> {!field.required && <span>{words.optional}</span>}
            </label>
            <Control field={field} blank={words.choose} {...attributes} />
            {note}
          </div>
        );
      })}
      {consent && (
        <div className="aivax-field">
          <label className="aivax-consent">
            <input key={consent} type="checkbox" required {...agreement.attributes} />
            <span>
              <bdi>{consent}</bdi>{" "}
              {look?.privacyUrl && (
                <a href={look.privacyUrl} target="_blank" rel="noopener noreferrer">
                  {strings.privacy_policy}
                </a>
              )}
            </span>
          </label>
          {agreement.note}
        </div>
      )}
      {verdict.error && (
        <p role="alert" className="aivax-field-problem">
          {verdict.error}
        </p>
      )}
      <div className="aivax-form-actions">
        {onSkip && (
          <button type="button" className="aivax-button aivax-quiet" onClick={onSkip}>
            {words.skip}
          </button>
        )}
        <button className="aivax-button" aria-disabled={isSending || isBusy}>
          {action}
        </button>
      </div>
    </form>
  );
}

/** @param {{field: import("./types").FormField, blank: string}} props The rest are the control's attributes. */
function Control({ field: { name, type, required, options }, blank, ...attributes }) {
  if (type === "LongText") return <textarea rows={3} dir="auto" required={required} {...attributes} />;
  if (type !== "Choice") {
    return <input autoComplete={name === "name" ? "name" : "off"} required={required} {...INPUTS[type]} {...attributes} />;
  }
  return (
    <select required={required} {...attributes}>
      <option value="">{blank}</option>
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}
