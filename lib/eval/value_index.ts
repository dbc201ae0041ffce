import { Quantity } from "../base/quantity.ts";
import { equals } from "./compare.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { showScalar } from "./show.ts";
import { Float, type Value } from "./values.ts";

/** Numbers the distinct values that it is given, by the language's equality, in the order first seen. */
export class ValueIndex {
  size = 0;
  readonly #primitives = new Map<Value, number>();
  readonly #others = new Map<string, { value: Value; index: number }[]>();

  constructor(readonly cx: Meter) {}

  /** The value's number. A value not seen before gets the next one. */
  indexOf(given: Value): number {
    const value = given instanceof Float ? unboxed(given) : given;
    if (typeof value !== "object" || value === null) {
      const index = this.#primitives.get(value);
      if (index === undefined) this.#primitives.set(value, this.size);
      return index ?? this.size++;
    }
    const key = this.#fingerprint(value);
    const alike = this.#others.get(key) ?? [];
    const index = alike.find((other) => equals(other.value, value, this.cx))?.index;
    if (index === undefined) this.#others.set(key, [...alike, { value, index: this.size }]);
    return index ?? this.size++;
  }

  /** Equal values have the same one. */
  #fingerprint(value: Value): string {
    this.cx.charge(4);
    if (Array.isArray(value)) return `[${value.map((item) => this.#fingerprint(item))}]`;
    if (value instanceof ScriptMap) {
      return `{${value.keys().sort().map((key) => `${key}:${this.#fingerprint(value.get(key)!)}`)}}`;
    }
    return value instanceof Quantity
      ? String(value.ticks)
      : showScalar(value instanceof Float ? unboxed(value) : value);
  }
}

/** In the representation of the integer that it equals, if there is one. */
function unboxed({ value }: Float): number | bigint {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? BigInt(value) : value;
}
