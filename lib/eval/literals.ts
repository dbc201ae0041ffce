/** Values that are written out in full, and so can be made from their tree without running anything. */

import { Quantity } from "../base/quantity.ts";
import { isNegativeNumeral } from "../syntax/constants.ts";
import * as tree from "../syntax/tree.ts";
import { negate } from "./arithmetic.ts";
import { RecordMaker } from "./map.ts";
import type { Meter } from "./meter.ts";
import { Float, type Value } from "./values.ts";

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
