// Decides which of an action's values come from the session. An action here is its row in the form's draft.
import { exactJson, isObject, rowsOf, withRows } from "./schema-rows.js";

export const USER_ID = "{user.id}";

const SESSION_PLACEHOLDERS = /\{(user\.id|metadata\.[^{}\s/?&=#]+)\}/g;
const PERSON = "(customer|cust|user|client|account|member|buyer|shopper|subscriber|patient|tenant|owner|cliente|usuario|conta)";
const PERSONS_ID = new RegExp(`^(x?${PERSON}(id|uuid|guid|number|no|ref|code)?|(id|codigo)(do|da)?${PERSON}|uid|username)$`);
const PERSONS_CONTACT = new RegExp(`^${PERSON}?(email|emailaddress|phone|phonenumber|telefone|cpf)$`);
const BEFORE_A_PERSONS_ID = new RegExp(`/${PERSON}s?/$`, "i");

/** @type {(name: string) => string} */
const letters = (name) => name.toLowerCase().replace(/[^a-z]/g, "");

/** By its name, or by its place, as in /customers/{id}.
 * @type {(action: any, name: string) => boolean} */
export function isPersonsId({ url }, name) {
  const [before, ...after] = url.split(`{${name}}`);
  return PERSONS_ID.test(letters(name)) || (after.length > 0 && BEFORE_A_PERSONS_ID.test(before));
}

/** @type {(action: any) => string[]} */
function argumentNames({ parameters }) {
  const names = rowsOf(parameters)?.map((row) => row.name.trim());
  // A rounded number does no harm here, since only the names are read.
  try {
    return names ?? Object.keys(JSON.parse(parameters.json).properties);
  } catch {
    return [];
  }
}

/** The arguments with which the model could choose whose data is read.
 * @type {(action: any) => string[]} */
export const riskyNames = (action) =>
  argumentNames(action).filter((name) => isPersonsId(action, name) || PERSONS_CONTACT.test(letters(name)));

/** The placeholders of the address that nothing fills.
 * @type {(action: any) => string[]} */
export function unfilledNames(action) {
  const known = argumentNames(action);
  return [...new Set(action.url.match(/(?<=\{)[A-Za-z_][\w-]*(?=\})/g) ?? [])].filter((name) => !known.includes(name));
}

/** A saved header is masked, so its placeholders are not found.
 * @type {(action: any) => string[]} */
export const sessionPlaceholders = ({ url, body, headers }) => [
  ...new Set([url, body, ...headers.map((/** @type {any} */ row) => row.value)].join(" ").match(SESSION_PLACEHOLDERS) ?? []),
];

/** `action` with each of the session's placeholders replaced.
 * @type {(action: any, replace: (placeholder: string) => string) => any} */
export function withPlaceholders(action, replace) {
  const within = (/** @type {string} */ text) => text.replace(SESSION_PLACEHOLDERS, replace);
  const headers = action.headers.map((/** @type {any} */ row) => ({ ...row, value: within(row.value) }));
  return { ...action, url: within(action.url), body: within(action.body), headers };
}

/** `action` with `placeholder` where the argument `name` went. Null if its schema or body cannot be rewritten.
 * @type {(action: any, name: string, placeholder: string) => any} */
export function fromSession(action, name, placeholder) {
  const rows = rowsOf(action.parameters);
  if (!rows) return null;
  const mark = `{${name}}`;
  let { url, body } = action;
  if (url.includes(mark) || body.includes(mark)) {
    url = url.split(mark).join(placeholder);
    body = body.split(mark).join(placeholder);
  } else if (["GET", "DELETE"].includes(action.method)) {
    url += `${url.includes("?") ? "&" : "?"}${encodeURIComponent(name)}=${placeholder}`;
  } else {
    const fields = exactJson(body.trim() || "{}");
    if (!isObject(fields)) return null;
    body = JSON.stringify({ ...fields, [name]: placeholder }, null, 2);
  }
  const parameters = withRows(action.parameters, rows.filter((row) => row.name.trim() !== name));
  return { ...action, url, body, parameters, approvalText: action.approvalText.replaceAll(mark, "").trim() };
}
