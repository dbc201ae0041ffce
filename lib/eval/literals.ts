/** Values that are written out in full, and so can be made from their tree without running anything. */

import { Quantity } from "../base/quantity.ts";
import * as tree from "../syntax/tree.ts";
import { negate } from "./arithmetic.ts";
import { RecordMaker } from "./map.ts";
import type { Meter } from "./meter.ts";
import { Float, type Value } from "./values.ts";

/** Whether evaluating it gives what `make` does. A record with a type has to be checked against it. */
export function isConstant(node: tree.Expression | tree.Spread): boolean {
  if (node.kind === "list") return node.items.every(isConstant);
  if (node.kind !== "record") return node.kind === "literal" || isNegativeNumeral(node);
  return !node.type && node.entries.every(({ key, value }) => tree.wordOf(key) !== undefined && isConstant(value));
}

function isNegativeNumeral(node: tree.Item | tree.Spread): node is tree.Unary {
  return node.kind === "unary" && node.operator === "-" && node.operand.kind === "literal" &&
    ["integer", "number", "quantity"].includes(node.operand.scalar.type);
}

export class LiteralMaker {
  readonly #records = new RecordMaker();

  /** A fresh value each time. Undefined if some part would have to be evaluated. */
  make(node: tree.Item | tree.Spread, cx?: Meter): Value | undefined {
    cx?.charge(1);
    if (node.kind === "literal") return scalarValue(node.scalar);
    if (node.kind === "list") return whole(node.items.map((item) => this.make(item, cx)));
    if (node.kind !== "record") return isNegativeNumeral(node) ? negate(this.make(node.operand)!) : undefined;
    const keys = whole(node.entries.map(({ key }) => tree.wordOf(key)));
    const values = whole(node.entries.map(({ value }) => this.make(value, cx)));
    return keys && values && this.#records.make(keys, values);
  }

  addTo(list: Value[], constants: tree.List["items"], cx: Meter): void {
    for (const node of constants) list.push(this.make(node, cx)!);
  }
}

function scalarValue(scalar: tree.Scalar): Value {
  if (scalar.type === "quantity") return new Quantity(scalar.ticks, scalar.unit);
  return scalar.type === "null" ? null : scalar.type === "number" ? new Float(scalar.value) : scalar.value;
}

function whole<T>(parts: (T | undefined)[]): T[] | undefined {
  return parts.includes(undefined) ? undefined : parts as T[];
}
