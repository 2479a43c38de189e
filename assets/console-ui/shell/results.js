// What the quick jump lists. It asks the server once when it opens, and again only for a pasted id.
import { useEffect, useMemo, useState } from "react";
import { ask } from "../requests.js";
import { indexed, matches } from "./matching.js";

// The last one, since the address of a document or a run has its owner's id first.
const LAST_ID = /.*([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})/i;
const PATIENCE_MS = 15000;

/** The reply from `url`, as `{body}` or `{problem}`. Neither while it is on its way, or if `url` is empty.
 * @type {(url: string, attempt: number, unreachable: string) => {body?: any, problem?: string}} */
function useReply(url, attempt, unreachable) {
  const [reply, setReply] = useState(/** @type {any} */ ({}));
  useEffect(() => {
    if (!url) return;
    let isWanted = true;
    ask(url, { signal: AbortSignal.timeout(PATIENCE_MS) }, unreachable)
      .then((body) => ({ body }), (error) => ({ problem: error.message }))
      .then((outcome) => isWanted && setReply({ ...outcome, url, attempt }));
    return () => void (isWanted = false);
  }, [url, attempt, unreachable]);
  return reply.url === url && reply.attempt === attempt ? reply : {};
}

/** @type {(source: string, typed: string, unreachable: string) => any} */
export function useResults(source, typed, unreachable) {
  const [attempt, setAttempt] = useState(0);
  const id = typed.match(LAST_ID)?.[1];
  const all = useReply(source, attempt, unreachable);
  const one = useReply(id ? `${source}/${id}` : "", attempt, unreachable);
  const index = useMemo(() => all.body && indexed(all.body), [all.body]);
  const named = useMemo(() => (index ? matches(index, typed) : []), [index, typed]);
  const { body, problem } = id ? one : all;
  return {
    found: one.body?.found ? [one.body.found] : named,
    isId: !!id,
    isLoading: !body && !problem,
    problem,
    retry: () => setAttempt(attempt + 1),
  };
}
