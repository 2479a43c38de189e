// Checks an invitation or reset link, and shows whom it is for, before anything is typed.
import { useEffect, useId, useState } from "react";

/** Shows the link's email and then its children, or why the link no longer works.
 * @param {any} props */
export function LinkHolder({ action, label, unreachable, children }) {
  const [link, setLink] = useState(/** @type {{email?: string, problem?: string}} */ ({}));
  const id = useId();
  useEffect(() => {
    const body = JSON.stringify({ token: new URLSearchParams(location.search).get("token") ?? "" });
    fetch(action, { method: "POST", headers: { "Content-Type": "application/json" }, body })
      .then((response) => response.json())
      .catch(() => ({ problem: unreachable }))
      .then(setLink);
  }, []);
  if (link.problem) {
    return (
      <p role="alert" className="callout bad">
        {link.problem}
      </p>
    );
  }
  if (!link.email) return null;
  return (
    <>
      <div className="field">
        <label htmlFor={id}>{label}</label>
        <input id={id} type="email" autoComplete="username" value={link.email} readOnly />
      </div>
      {children}
    </>
  );
}
