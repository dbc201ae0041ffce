import type { Schema } from "@cfworker/json-schema";
import { ScriptMap } from "../map.ts";
import { exact } from "../numbers.ts";
import { isNumeric, type Value } from "../values.ts";

/**
 * `uniqueItems` in linear time, where the library would compare every pair. It has no custom keywords, so the lists
 * with a repeat are found beforehand, and give themselves away when an `enum` looks at them.
 */
export class Repeats {
  #wasSeen = false;

  /** Only a list with a repeat fits it. */
  readonly schema: Schema = {
    type: "array",
    enum: Object.assign([], {
      some: (equals: (other: unknown) => boolean) => (this.#wasSeen = false, equals([]), this.#wasSeen),
    }),
  };

  /** A JSON value as plain data for the library. Values that JSON Schema calls equal have the same key. */
  marked(value: Value): { data: unknown; key: string } {
    if (value instanceof ScriptMap) {
      const fields = Array.from(value, ([name, field]) => ({ name, ...this.marked(field) }));
      const data = Object.fromEntries(fields.map(({ name, data }) => [name, data]));
      return { data, key: `{${fields.map(({ name, key }) => JSON.stringify(name) + key).sort()}}` };
    }
    if (Array.isArray(value)) {
      const items = value.map((item) => this.marked(item));
      const [data, keys] = [items.map(({ data }) => data), items.map(({ key }) => key)];
      return { data: new Set(keys).size < keys.length ? this.#watched(data) : data, key: `[${keys}]` };
    }
    if (!isNumeric(value)) return { data: value, key: JSON.stringify(value) };
    const number = exact(value);
    return { data: Number(number), key: String(Number.isInteger(number) ? BigInt(number) : number) };
  }

  #watched(list: unknown[]): unknown[] {
    return new Proxy(list, { get: (items, key) => (this.#wasSeen = true, Reflect.get(items, key)) });
  }
}
