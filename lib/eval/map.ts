/**
 * Maps: an array of values, and a table from key to index.
 *
 * Records made by one literal, or read from one file, share their table. That makes them small, and lets a field access
 * remember where it found its field last time. A shared table never changes. A map that gains a key moves to the
 * table's successor if that has the same key, and otherwise takes a table of its own, as a dictionary.
 */

import type { Growth } from "./growth.ts";
import type { Value } from "./values.ts";

/** Each successor copies its table, so a growing dictionary soon leaves the chain. */
const WIDEST_SUCCESSOR = 64;

/** Comparing longer keys could cost more than looking them up. */
const LONGEST_REMEMBERED = 64;

export class Shape {
  successor: Shape | undefined = undefined;
  /** Of a dictionary: the fields that `+=` is building up. Handing out such a value ends its growth. */
  growing: Map<string, Growth> | undefined = undefined;
  #lastKey = "";
  #lastSlot = -1;

  constructor(readonly slots: Map<string, number>, readonly shared: boolean) {}

  /** The keys must be distinct. */
  static of(keys: Iterable<string>, shared = true): Shape {
    const slots = new Map<string, number>();
    for (const key of keys) slots.set(key, slots.size);
    return new Shape(slots, shared);
  }

  /** It remembers the last key that it found, since a script tends to test one, read it and then write it. */
  slotOf(key: string): number | undefined {
    if (key === this.#lastKey && this.#lastSlot >= 0) return this.#lastSlot;
    const slot = this.slots.get(key);
    if (slot !== undefined && key.length <= LONGEST_REMEMBERED) {
      this.#lastKey = key;
      this.#lastSlot = slot;
    }
    return slot;
  }

  remove(key: string): void {
    this.slots.delete(key);
    this.growing?.delete(key);
    this.#lastSlot = -1;
  }
}

export class ScriptMap {
  declare shape: Shape;
  /** In a dictionary, removal leaves gaps here, and a value that is to be kept must be got by a method. */
  declare slots: Value[];

  constructor(shape: Shape, slots: Value[]) {
    this.shape = shape;
    this.slots = slots;
  }

  static from(entries: Iterable<readonly [string, Value]> = []): ScriptMap {
    const map = new ScriptMap(new Shape(new Map(), false), []);
    for (const [key, value] of entries) map.set(key, value);
    return map;
  }

  static of(fields: Readonly<Record<string, Value>>): ScriptMap {
    return ScriptMap.from(Object.entries(fields));
  }

  get size(): number {
    return this.shape.slots.size;
  }

  has(key: string): boolean {
    return this.shape.slotOf(key) !== undefined;
  }

  get(key: string): Value | undefined {
    this.shape.growing?.delete(key);
    return this.peek(key);
  }

  /** For a caller that does not keep the value, or else tells the field's growth of the read. */
  peek(key: string): Value | undefined {
    const slot = this.shape.slotOf(key);
    return slot === undefined ? undefined : this.slots[slot];
  }

  set(key: string, value: Value): void {
    this.shape.growing?.delete(key);
    const slot = this.shape.slotOf(key);
    if (slot !== undefined) return void (this.slots[slot] = value);
    if (this.shape.shared) this.shape = this.#shapeWith(key);
    else this.shape.slots.set(key, this.slots.length);
    this.slots.push(value);
  }

  /** Compiled code reads a record's fields directly, so the map becomes a dictionary. */
  setGrowing(key: string, growth: Growth): void {
    this.set(key, growth.value as Value);
    this.#ownShape();
    (this.shape.growing ??= new Map()).set(key, growth);
  }

  delete(key: string): Value | undefined {
    const slot = this.shape.slots.get(key);
    if (slot === undefined) return undefined;
    const value = this.slots[slot];
    this.#ownShape();
    this.shape.remove(key);
    this.slots[slot] = null;
    if (this.slots.length > 2 * this.size) [this.slots, this.shape] = [this.values(), Shape.of(this.keys(), false)];
    return value;
  }

  keys(): string[] {
    return [...this.shape.slots.keys()];
  }

  values(): Value[] {
    this.shape.growing = undefined;
    if (this.slots.length === this.size) return this.slots.slice();
    return Array.from(this.shape.slots.values(), (slot) => this.slots[slot]);
  }

  *[Symbol.iterator](): Generator<[string, Value]> {
    for (const [key, slot] of this.shape.slots) {
      this.shape.growing?.delete(key);
      yield [key, this.slots[slot]];
    }
  }

  /** A map with the same keys and other values, one for each key in order. */
  withValues(values: Value[]): ScriptMap {
    return new ScriptMap(this.shape.shared ? this.shape : Shape.of(this.shape.slots.keys(), false), values);
  }

  #ownShape(): void {
    if (this.shape.shared) this.shape = new Shape(new Map(this.shape.slots), false);
  }

  #shapeWith(key: string): Shape {
    const { shape } = this;
    if (shape.successor?.slots.has(key)) return shape.successor;
    const shared = !shape.successor && shape.slots.size < WIDEST_SUCCESSOR;
    const grown = new Shape(new Map(shape.slots).set(key, shape.slots.size), shared);
    if (shared) shape.successor = grown;
    return grown;
  }
}

/** How many layouts that begin with one key are remembered. Data with more is dictionaries, not records. */
const LAYOUTS_PER_KEY = 16;

/** Makes maps of data whose keys are known only at run time, so that those with the same keys share a table. */
export class RecordMaker {
  readonly #layouts = new Map<string, { keys: readonly string[]; shape: Shape }[]>();

  /** Keeps both arrays. Of a repeated key, the last value counts. */
  make(keys: readonly string[], values: Value[]): ScriptMap {
    const layouts = this.#layouts.get(keys[0]) ?? [];
    const known = layouts.find((each) => each.keys.length === keys.length && each.keys.every((k, i) => k === keys[i]));
    if (known) return new ScriptMap(known.shape, values);
    if (new Set(keys).size < keys.length) return ScriptMap.from(keys.map((key, i) => [key, values[i]]));
    const shape = Shape.of(keys, layouts.length < LAYOUTS_PER_KEY);
    if (shape.shared) this.#layouts.set(keys[0], [...layouts, { keys, shape }]);
    return new ScriptMap(shape, values);
  }
}
