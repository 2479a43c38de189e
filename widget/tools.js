// Checks and runs the tools that the host page offers the assistant.
import { need } from "./need.js";

const TIMEOUT_SECONDS = 30;

/**
 * @param {import("./widget").PageTool<never>} tool
 * @returns {import("./widget").ToolDescription} A copy without functions, which cannot be posted.
 */
export function describe({ name, description, parameters, confirm, run }) {
  need(typeof name === "string" && /^[\w-]{1,64}$/.test(name), "a tool needs a name of 1 to 64 letters, digits, _ or -.");
  need(typeof description === "string" && typeof run === "function", `${name} needs a description and a run function.`);
  // Anything else that is truthy asks too, so that a mistake never skips the question.
  const asks = typeof confirm === "string" ? confirm || false : !!confirm;
  return JSON.parse(JSON.stringify({ name, description, parameters, confirm: asks }));
}

/**
 * @param {import("./widget").PageTool<never> | undefined} tool
 * @param {unknown} values
 * @returns {Promise<{result?: string, error?: string, ran?: boolean}>}
 */
export async function outcomeOf(tool, values) {
  if (!tool) return { error: "The page has no such tool." };
  const signal = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  const late = new Promise((resolve) => signal.addEventListener("abort", resolve));
  let value;
  try {
    value = await Promise.race([tool.run(/** @type {never} */ (values), { signal }), late]);
  } catch (error) {
    if (!signal.aborted) return { error: `${/** @type {Error} */ (error)?.message || error || "The tool failed."}` };
  }
  if (signal.aborted) return { error: `The tool did not finish in ${TIMEOUT_SECONDS} seconds.`, ran: true };
  try {
    const result = typeof value === "string" ? value : JSON.stringify(value === undefined ? { done: true } : value);
    if (result !== undefined) return { result };
  } catch {
    // It is circular, or holds a BigInt.
  }
  return { error: "The tool ran, but its result is not JSON.", ran: true };
}
