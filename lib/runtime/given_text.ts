import defer * as json from "../eval/json_read.ts";
import type * as tree from "../syntax/tree.ts";

/**
 * What a person gave an agent, as JSON. What is not JSON is text, and so is a number or a boolean for a parameter that
 * takes text. But what begins as arguments by name is a mistake if it does not parse, and must not pass for the first.
 */
export function inputAsJson(text: string, parameters: readonly tree.Parameter[]): string {
  try {
    json.readJson(text);
    const takesText = parameters[0]?.type?.name.text.toLowerCase() === "string";
    return takesText && /^\s*[-\dtf]/.test(text) ? JSON.stringify(text) : text;
  } catch (thrown) {
    const key = /^\s*\{\s*["']?([\p{L}\p{N}_]+)["']?\s*:/u.exec(text)?.[1];
    if (parameters.some(({ name }) => name.text === key)) throw thrown;
    return JSON.stringify(text);
  }
}
