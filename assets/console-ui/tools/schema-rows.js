// Converts between the text of a JSON Schema and one row for each argument. Whatever a row does not show is kept.

/** @typedef {{ name: string, type: string, description: string, required: boolean, rules: Record<string, unknown> }} Row
 * `type` is a key of TYPES. For any other schema it is empty, and `rules` holds that schema. */
/** @typedef {{ json: string, rows: Row[] | null }} Arguments
 * The draft of a schema. `rows` is set once they are edited, since JSON cannot hold a repeated name. */

/** @type {Record<string, object>} */
export const TYPES = {
  string: { type: "string" },
  integer: { type: "integer" },
  number: { type: "number" },
  boolean: { type: "boolean" },
  list: { type: "array", items: { type: "string" } },
};
// Other keywords, such as oneOf, may name arguments, so renaming a row would break them.
const PLAIN_KEYWORDS = ["type", "properties", "required", "additionalProperties", "title", "description", "$schema", "$defs"];

/** @type {(value: any) => boolean} */
export const isObject = (value) => !!value && typeof value === "object" && !Array.isArray(value);

/** Undefined for text that is not JSON, or has a number that JavaScript would round.
 * @param {string} text */
export function exactJson(text) {
  try {
    let isExact = true;
    const value = JSON.parse(text, (_, one) => {
      if (typeof one === "number" && Math.abs(one) > Number.MAX_SAFE_INTEGER) isExact = false;
      return one;
    });
    return isExact ? value : undefined;
  } catch {
    return undefined;
  }
}

/** @type {(name: string, property: any, required: boolean) => Row} */
function rowOf(name, { description = "", ...rules }, required) {
  const fits = (/** @type {string} */ type) =>
    Object.entries(TYPES[type]).every(([key, value]) => JSON.stringify(rules[key]) === JSON.stringify(value));
  const type = Object.keys(TYPES).find(fits) ?? "";
  for (const key in TYPES[type]) delete rules[key];
  return { name, type, description, required, rules };
}

/** Null if rows cannot express the schema.
 * @type {(value: Arguments) => Row[] | null} */
export function rowsOf({ json, rows }) {
  if (rows) return rows;
  const schema = exactJson(json.trim() || "{}");
  if (!isObject(schema) || Object.keys(schema).some((key) => !PLAIN_KEYWORDS.includes(key))) return null;
  const { type = "object", properties = {}, required = [] } = schema;
  const isPlain =
    type === "object" &&
    isObject(properties) &&
    Object.values(properties).every((one) => isObject(one) && typeof (one.description ?? "") === "string") &&
    Array.isArray(required) &&
    required.every((name) => Object.hasOwn(properties, name));
  return isPlain ? Object.entries(properties).map(([name, one]) => rowOf(name, one, required.includes(name))) : null;
}

/** @type {(value: Arguments, rows: Row[]) => Arguments} */
export function withRows({ json }, rows) {
  const named = rows.filter((row) => row.name.trim());
  const property = (/** @type {Row} */ { name, type, description, rules }) => [
    name.trim(),
    { ...TYPES[type], ...rules, description: description || undefined },
  ];
  const required = named.filter((row) => row.required).map((row) => row.name.trim());
  const schema = {
    type: "object",
    ...JSON.parse(json.trim() || "{}"),
    properties: Object.fromEntries(named.map(property)),
    required: required.length ? required : undefined,
  };
  return { json: JSON.stringify(schema, null, 2), rows };
}

/** @type {(name?: string) => Row} */
export const newRow = (name = "") => ({ name, type: "string", description: "", required: true, rules: {} });
