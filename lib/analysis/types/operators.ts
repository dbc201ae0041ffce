/** What operators make of the types of their operands. */

import type { BasicType } from "../../catalog/signature.ts";
import type * as tree from "../../syntax/tree.ts";
import { plain, type Type, union, withoutNull } from "./type.ts";

const ANY_NUMBER: readonly BasicType[] = ["integer", "number"];

const isNumber = (type: BasicType) => ANY_NUMBER.includes(type);
const isQuantity = (type: BasicType) => type === "duration" || type === "size";
const isScalar = (type: BasicType) => !["list", "map", "function", "agent"].includes(type);
const isText = (type: Type) => type?.length && type.every(({ basic }) => basic === "string");

/** Empty if no values of these types could be combined. */
export function resultOf(operator: tree.BinaryOperator, left: Type, right: Type): Type {
  if (["==", "!=", "in", "not in", "&&", "||"].includes(operator)) return plain("boolean");
  if (operator === "??") return union([withoutNull(left), right]);
  if (!left?.length || !right?.length) {
    if (/^[<>]/.test(operator)) return plain("boolean");
    return operator === "+" && (isText(left) || isText(right)) ? plain("string") : undefined;
  }
  return union(
    left.flatMap((a) =>
      right.map((b) =>
        combined(operator, a.basic, b.basic).map((basic) =>
          basic === "list" ? { basic, items: union([a.items, b.items]) } : { basic }
        )
      )
    ),
  );
}

function combined(operator: tree.BinaryOperator, a: BasicType, b: BasicType): readonly BasicType[] {
  const numbers = isNumber(a) && isNumber(b);
  if (/^[<>]/.test(operator)) {
    return numbers || (a === b && (isQuantity(a) || ["string", "datetime", "list"].includes(a))) ? ["boolean"] : [];
  }
  if (numbers) return a !== b || a === "number" ? ["number"] : operator === "/" ? ANY_NUMBER : ["integer"];
  if (operator === "+" && (a === "string" || b === "string")) return isScalar(a) && isScalar(b) ? ["string"] : [];
  if (isQuantity(a) && a === b) return operator === "/" ? ANY_NUMBER : operator === "*" ? [] : [a];
  if (isQuantity(a) && isNumber(b)) return operator === "*" || operator === "/" ? [a] : [];
  const results: Readonly<Record<string, BasicType>> = {
    "list + list": "list",
    "datetime + duration": "datetime",
    "duration + datetime": "datetime",
    "datetime - duration": "datetime",
    "datetime - datetime": "duration",
  };
  const result = operator === "*" && isNumber(a) && isQuantity(b) ? b : results[`${a} ${operator} ${b}`];
  return result ? [result] : [];
}
