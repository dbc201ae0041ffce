import { Failure } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { cite } from "../base/text.ts";
import { random } from "../bridge/ambient.ts";
import { add, divide, negate } from "../eval/arithmetic.ts";
import type { Implementation, Implementations } from "../eval/callables.ts";
import { compare } from "../eval/compare.ts";
import type { Meter } from "../eval/meter.ts";
import { divisionByZero, float, integer, integerOverflow, toDouble, wholeToInteger } from "../eval/numbers.ts";
import { showScalar } from "../eval/show.ts";
import { describe, Float, type Integer, isInteger, isNumeric, type Numeric, type Value } from "../eval/values.ts";
import { sortOrder } from "./lists.ts";

export type Amount = Numeric | Quantity;

export const MATHS: Implementations = {
  div: (_cx, dividend: Numeric, divisor: Numeric) => truncatedQuotient(dividend, divisor),
  floor: toWhole(Math.floor),
  ceil: toWhole(Math.ceil),
  round: (_cx, value: Numeric, digits?: Integer) => round(value, digits),
  pow: (_cx, base: Numeric, exponent: Numeric) => power(base, exponent),
  sqrt: real("sqrt", Math.sqrt),
  exp: real("exp", Math.exp),
  ln: real("ln", Math.log),
  log10: real("log10", Math.log10),
  sin: real("sin", Math.sin),
  cos: real("cos", Math.cos),
  min: (cx, ...values: Value[]) => extreme(cx, "min", values.length === 1 ? values[0] : values),
  max: (cx, ...values: Value[]) => extreme(cx, "max", values.length === 1 ? values[0] : values),
  sum: (cx, values: Value[]) => sum(cx, amounts("sum", values)),
  mean: (cx, values: Value[]) => mean(cx, amounts("mean", nonEmpty("mean", values))),
  median: (cx, values: Value[]) => median(cx, amounts("median", nonEmpty("median", values))),
  random: (cx) => new Float(random(cx)),

  abs(_cx, value: Amount): Value {
    if (value instanceof Float) return new Float(Math.abs(value.value));
    return (value instanceof Quantity ? value.ticks : value) < 0 ? negate(value) : value;
  },

  clamp(cx, value: Value, low: Value, high: Value): Value {
    if (compare(low, high, cx) > 0) throw new Failure("value", "The low bound of clamp() is above its high bound");
    return compare(value, low, cx) < 0 ? low : compare(value, high, cx) > 0 ? high : value;
  },

  random_int(cx, low: Integer, high: Integer): Integer {
    if (low > high) throw new Failure("value", `There is no integer from ${low} to ${high}`);
    const fraction = BigInt(Math.floor(random(cx) * 2 ** 53));
    return integer(BigInt(low) + ((BigInt(high) - BigInt(low) + 1n) * fraction >> 53n));
  },
};

function truncatedQuotient(a: Numeric, b: Numeric): Integer {
  if (toDouble(b) === 0) throw divisionByZero();
  if (typeof a === "number" && typeof b === "number") return (a - a % b) / b + 0;
  if (isInteger(a) && isInteger(b)) return integer(BigInt(a) / BigInt(b));
  return wholeToInteger(Math.trunc(float(toDouble(a) / toDouble(b)).value));
}

function toWhole(operation: (value: number) => number): Implementation {
  return (_cx, value: Numeric) => value instanceof Float ? wholeToInteger(operation(value.value)) : value;
}

function real(name: string, operation: (value: number) => number): Implementation {
  return (_cx, value: Numeric) => {
    const result = operation(toDouble(value));
    if (result > -Infinity) return float(result);
    throw new Failure("arithmetic", `${name}() is not defined for ${showScalar(value)}`);
  };
}

function round(value: Numeric, digits: Integer | undefined): Numeric {
  // No double has a digit further from the point than this.
  const places = Math.max(-400, Math.min(400, Number(digits ?? 0)));
  if (isInteger(value)) {
    const unit = 10n ** BigInt(Math.max(0, -places));
    return integer((BigInt(value) + (value < 0 ? -unit : unit) / 2n) / unit * unit);
  }
  const shifted = shiftPoint(Math.abs(value.value), places);
  const rounded = shifted >= 2 ** 53 ? value.value : Math.sign(value.value) * shiftPoint(Math.round(shifted), -places);
  return digits === undefined ? wholeToInteger(rounded) : float(rounded + 0);
}

/** In decimal, as the number is written: multiplying would make 100.49999999999999 of 1.005. */
function shiftPoint(value: number, places: number): number {
  if (places === 0) return value;
  const [mantissa, exponent] = value.toExponential().split("e");
  return Number(`${mantissa}e${Number(exponent) + places}`);
}

function power(base: Numeric, exponent: Numeric): Numeric {
  if (isInteger(base) && isInteger(exponent) && exponent >= 0) {
    if (exponent > 64 && (base > 1 || base < -1)) throw integerOverflow();
    return integer(BigInt(base) ** BigInt(exponent));
  }
  const result = toDouble(base) ** toDouble(exponent);
  if (!Number.isNaN(result)) return float(result, toDouble(base));
  throw new Failure("arithmetic", "pow() is not defined for a negative base with a fractional exponent");
}

export function extreme(cx: Meter, name: "min" | "max", given: Value): Value {
  const direction = name === "min" ? -1 : 1;
  const values = nonEmpty(name, Array.isArray(given) ? given : [given]);
  if (values.some(isNumeric)) amounts(name, values);
  return values.reduce((best, value) => direction * compare(value, best, cx) > 0 ? value : best);
}

export function nonEmpty(name: string, values: Value[]): Value[] {
  if (values.length === 0) throw new Failure("value", `${name}() needs at least one value`);
  return values;
}

export function amounts(name: string, values: Value[]): Amount[] {
  const stray = values.findIndex((value) => !isNumeric(value) && !(value instanceof Quantity));
  if (stray < 0) return values as Amount[];
  const hint = values[stray] === null ? "Leave nulls out with filter(values, x => x != null)" : undefined;
  throw new Failure("type", `${name}() needs numbers, but item ${stray} is ${describeStray(values[stray])}`, hint);
}

/** A word among numbers is quoted, so that it can be found in the file that it came from. */
export function describeStray(value: Value): string {
  return typeof value === "string" ? `a string, ${cite(value)}` : describe(value);
}

export function sum(cx: Meter, values: readonly Amount[]): Value {
  if (values.some((value) => value instanceof Float) && values.every(isNumeric)) return float(sumOfDoubles(values));
  return values.length === 0 ? 0 : (values as Value[]).reduce((total, value) => add(total, value, cx));
}

/** Neumaier's summation, which keeps what each addition rounds away: ten times 0.1 is 1.0. */
function sumOfDoubles(values: readonly Numeric[]): number {
  let total = 0;
  let lost = 0;
  for (const value of values) {
    const term = toDouble(value);
    const next = total + term;
    lost += Math.abs(total) >= Math.abs(term) ? total - next + term : term - next + total;
    total = next;
  }
  return total + lost;
}

export function mean(cx: Meter, values: readonly Amount[]): Value {
  return values.every(isNumeric) ? float(sumOfDoubles(values) / values.length) : divide(sum(cx, values), values.length);
}

export function median(cx: Meter, values: readonly Amount[]): Value {
  const sorted = values.toSorted(sortOrder(cx, false));
  const middle = sorted.length >> 1;
  return sorted.length % 2 === 1 ? sorted[middle] : mean(cx, sorted.slice(middle - 1, middle + 1));
}
