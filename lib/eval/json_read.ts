/** JSON to values. `JSON.parse` would round 64-bit integers, lose the point of `2.0` and reorder numeric keys. */

import { JsonError, visitJson } from "../base/json.ts";
import { RecordMaker } from "./map.ts";
import { Float, type Value } from "./values.ts";

export interface JsonOptions {
  /** Allows comments and trailing commas. */
  readonly relaxed?: boolean;
  /** Hears of the work done, so that a long text can be interrupted. */
  readonly charge?: (steps: number) => void;
  /** Hears now and then how far the reading has come. */
  readonly onOffset?: (offset: number) => void;
  /** Lets the records of several texts share their keys. */
  readonly records?: RecordMaker;
  /** What a number that the language cannot hold becomes. Without this, it is an error. */
  readonly oversized?: (written: string) => Value;
}

const OFFSETS_APART = 64 * 1024;

export function readJson(text: string, options: JsonOptions = {}): Value {
  const { relaxed = false, charge, onOffset, oversized, records = new RecordMaker() } = options;
  let reported = 0;
  const enclosing: { keys: string[]; values: Value[] }[] = [];
  let current: typeof enclosing[number] = { keys: [], values: [] };

  function fail(reason: string, offset: number): never {
    throw JsonError.at(text, offset, reason);
  }

  function open(offset: number): void {
    enclosing.push(current);
    current = { keys: [], values: [] };
    if (offset > reported + OFFSETS_APART) onOffset?.(reported = offset);
  }

  function add(value: Value): void {
    charge?.(4);
    current.values.push(value);
  }

  function close(value: Value): void {
    current = enclosing.pop()!;
    add(value);
  }

  function numeral(rounded: number, offset: number, length: number): Value {
    const written = text.slice(offset, offset + length);
    const tooLarge = (reason: string) => oversized ? oversized(written) : fail(reason, offset);
    if (/[.eE]/.test(written)) {
      return Number.isFinite(rounded) ? new Float(rounded) : tooLarge("the number is too large");
    }
    if (Number.isSafeInteger(rounded)) return rounded + 0;
    // Twenty-one digits are enough to overflow, and a million would take seconds to convert.
    const exact = BigInt(written.slice(0, 22));
    return BigInt.asIntN(64, exact) === exact ? exact : tooLarge("integer overflow: it does not fit in 64 bits");
  }

  visitJson(text, relaxed, {
    onBegin: open,
    onObjectProperty: (key) => void current.keys.push(key),
    // An array that has grown by pushing has spare room, which a million small ones cannot afford.
    onObjectEnd: () => close(records.make(current.keys, current.values.slice())),
    onArrayEnd: () => close(current.values.slice()),
    onLiteralValue: (value: string | number | boolean | null, offset, length) =>
      add(typeof value === "number" ? numeral(value, offset, length) : value),
  });
  return current.values[0];
}

/** For what another program has sent, and will not send again. A number that is too large keeps its digits, as text. */
export function readForeignJson(text: string): Value {
  return readJson(text, { oversized: (written) => written });
}

/** Text that is not JSON stays text. */
export function jsonOrText(text: string): Value {
  try {
    return readJson(text);
  } catch (thrown) {
    if (thrown instanceof JsonError) return text;
    throw thrown;
  }
}
