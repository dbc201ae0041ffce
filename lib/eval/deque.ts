/**
 * Removing and inserting at the front of a long list, in constant time.
 *
 * A list is a JavaScript array, which must move every item for that, and it cannot be swapped for something better,
 * since any number of references may hold it. So an array that is used as a queue is emptied of all but its length, and
 * its items move to a `Deque`, behind a proxy that becomes its prototype. Whoever reads or writes an index finds a hole
 * and reaches the proxy, so no other code need know. That is slow, and a list that is then mostly used in other ways
 * takes its items back.
 */

import type { Meter } from "./meter.ts";
import type { Value } from "./values.ts";

/** Moving fewer items than this is as quick. */
const LONG = 2048;

/** Making a deque and undoing it costs about as much as this many moves. */
const MOVES_BEFORE_DEQUE = 64;

const DEQUE = Symbol("deque");

export function removeAt(list: Value[], index: number, cx: Meter): Value {
  const deque = index === 0 && dequeOf(list, cx);
  if (deque) return deque.shift();
  cx.charge(list.length - index);
  return list.splice(index, 1)[0];
}

export function insertAt(list: Value[], index: number, value: Value, cx: Meter): void {
  const deque = index === 0 && dequeOf(list, cx);
  if (deque) return deque.unshift(value);
  cx.charge(list.length - index);
  list.splice(index, 0, value);
}

function dequeOf(list: Value[] & { [DEQUE]?: Deque }, cx: Meter): Deque | undefined {
  return list[DEQUE] ??
    (list.length >= LONG && ++cx.longMoves % MOVES_BEFORE_DEQUE === 0 ? new Deque(list) : undefined);
}

class Deque implements ProxyHandler<Value[]> {
  readonly #list: Value[];
  /** The list's items begin at `#head`. */
  #items: Value[];
  #head = 0;
  /** Since the front last changed. */
  #accesses = 0;

  constructor(list: Value[]) {
    this.#list = list;
    this.#items = list.splice(0);
    list.length = this.#items.length;
    Object.setPrototypeOf(list, new Proxy(Array.prototype, this));
  }

  shift(): Value {
    const item = this.#items[this.#head];
    this.#items[this.#head++] = null;
    this.#accesses = 0;
    if (--this.#list.length < LONG / 2) this.#undo();
    else if (this.#head > 2 * this.#list.length) this.#rebuild(0);
    return item;
  }

  unshift(value: Value): void {
    if (this.#head === 0) this.#rebuild(this.#list.length + 1);
    this.#items[--this.#head] = value;
    this.#accesses = 0;
    this.#list.length++;
  }

  has(prototype: Value[], key: string | symbol): boolean {
    return indexIn(key) < this.#list.length || key in prototype;
  }

  get(prototype: Value[], key: string | symbol): unknown {
    const index = indexIn(key);
    if (!(index < this.#list.length)) return key === DEQUE ? this : Reflect.get(prototype, key);
    const item = this.#items[this.#head + index];
    this.#countAccess();
    return item;
  }

  set(_prototype: Value[], key: string | symbol, value: Value): boolean {
    const index = indexIn(key);
    if (index >= this.#list.length) this.#list.length = index + 1;
    this.#items[this.#head + index] = value;
    this.#countAccess();
    return true;
  }

  #countAccess(): void {
    if (++this.#accesses > MOVES_BEFORE_DEQUE + this.#list.length / 16) this.#undo();
  }

  #rebuild(room: number): void {
    this.#items = Array<Value>(room).fill(null).concat(this.#items.slice(this.#head, this.#head + this.#list.length));
    this.#head = room;
  }

  #undo(): void {
    const list: Value[] = Object.setPrototypeOf(this.#list, Array.prototype);
    for (let i = 0; i < list.length; i++) list[i] = this.#items[this.#head + i];
  }
}

/** NaN for any other key. */
function indexIn(key: string | symbol): number {
  return typeof key === "string" && key[0] !== "-" ? Number(key) : NaN;
}
