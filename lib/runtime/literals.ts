/** Reading a value from text without evaluating anything. */

import { Quantity } from "../base/quantity.ts";
import { Source } from "../base/source.ts";
import { negate } from "../eval/arithmetic.ts";
import { ScriptMap } from "../eval/map.ts";
import { type Task, wait } from "../eval/tasks/task.ts";
import { Float, type Value } from "../eval/values.ts";
import { parse } from "../syntax/parse.ts";
import * as tree from "../syntax/tree.ts";

/** JSON, or else a literal of the language. Undefined if the whole text is neither. */
export function* readData(text: string): Task<Value | undefined> {
  if (!/^["[{]/.test(text)) return readLiteral(text);
  const value = (yield* wait(import("../eval/json_read.ts"))).jsonOrText(text);
  return value === text ? readLiteral(text) : value;
}

export function readLiteral(text: string): Value | undefined {
  const { items: [item], status } = parse(new Source("", text));
  return status === "complete" && item?.start === 0 && item.end === text.length ? constantOf(item) : undefined;
}

function constantOf(node: tree.Item): Value | undefined {
  switch (node.kind) {
    case "literal": {
      const { scalar } = node;
      if (scalar.type === "quantity") return new Quantity(scalar.ticks, scalar.unit);
      return scalar.type === "null" ? null : scalar.type === "number" ? new Float(scalar.value) : scalar.value;
    }
    case "unary": {
      const isNumeral = node.operand.kind === "literal" && /integer|number|quantity/.test(node.operand.scalar.type);
      return node.operator === "-" && isNumeral ? negate(constantOf(node.operand)!) : undefined;
    }
    case "list": {
      const items = node.items.map(constantOf);
      return items.every((item) => item !== undefined) ? items : undefined;
    }
    case "record": {
      const entries = node.entries.map(({ key, value }) => [tree.wordOf(key), constantOf(value)]);
      return entries.flat().includes(undefined) ? undefined : ScriptMap.from(entries as [string, Value][]);
    }
  }
}
