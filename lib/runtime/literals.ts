/** Reading a value from text without evaluating anything. */

import { Source } from "../base/source.ts";
import { LiteralMaker } from "../eval/literals.ts";
import { type Task, wait } from "../eval/tasks/task.ts";
import type { Value } from "../eval/values.ts";
import { parse } from "../syntax/parse.ts";

/** JSON, or else a literal of the language. Undefined if the whole text is neither. */
export function* readData(text: string): Task<Value | undefined> {
  if (!/^["[{]/.test(text)) return readLiteral(text);
  const value = (yield* wait(import("../eval/json_read.ts"))).jsonOrText(text);
  return value === text ? readLiteral(text) : value;
}

export function readLiteral(text: string): Value | undefined {
  // In a word that was typed, backticks are text.
  if (text.startsWith("`")) return undefined;
  const { items: [item], status } = parse(new Source("", text));
  const isWhole = status === "complete" && item?.start === 0 && item.end === text.length;
  return isWhole ? new LiteralMaker().make(item) : undefined;
}
