// A request for JSON over HTTP, where a slow answer never holds up the page's other events.

/** Throws an Error whose message is for the member.
 * @type {(url: string, request: RequestInit, unreachable: string) => Promise<any>} */
export async function ask(url, request, unreachable) {
  const response = await fetch(url, request).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (!response?.ok || !body) throw new Error(body?.error ?? unreachable);
  return body;
}
