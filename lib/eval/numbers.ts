import { Failure } from "../base/diagnostic.ts";
import { Float, type Integer, type Numeric } from "./values.ts";

export function integerOverflow(): Failure {
  const hint = "Use a number, such as 1.0, to go beyond that at the cost of precision";
  return new Failure("arithmetic", "Integer overflow: the result does not fit in 64 bits", hint);
}

export function divisionByZero(): Failure {
  return new Failure("arithmetic", "Division by zero");
}

/** Why an operation on finite doubles gave something that is not finite. */
export function notFinite(divisor?: number): Failure {
  return divisor === 0 ? divisionByZero() : new Failure("arithmetic", "Number overflow: the result is too large");
}

/** An integer in its one representation. */
export function integer(value: bigint): Integer {
  if (BigInt.asIntN(64, value) !== value) throw integerOverflow();
  const small = Number(value);
  return Number.isSafeInteger(small) ? small : value;
}

/** The integer of a double that has no fraction. Adding zero turns -0 into 0. */
export function wholeToInteger(value: number): Integer {
  return Number.isSafeInteger(value) ? value + 0 : integer(BigInt(value));
}

export function float(value: number, divisor?: number): Float {
  if (!Number.isFinite(value)) throw notFinite(divisor);
  return new Float(value);
}

export function toDouble(value: Numeric): number {
  return typeof value === "number" ? value : value instanceof Float ? value.value : Number(value);
}

/** Unboxed without rounding. JavaScript compares a number and a BigInt exactly. */
export function exact(value: Numeric): number | bigint {
  return value instanceof Float ? value.value : value;
}

/** The shortest digits that read back, always with a point and never with an exponent. */
export function formatDouble(value: number): string {
  const text = Object.is(value, -0) ? "-0" : String(value);
  if (!text.includes("e")) return text.includes(".") ? text : `${text}.0`;
  const [, sign, first, rest, exponent] = /^(-?)(\d)\.?(\d*)e(.+)$/.exec(text)!;
  return +exponent < 0
    ? `${sign}0.${"0".repeat(-exponent - 1)}${first}${rest}`
    : `${sign}${first}${rest.padEnd(+exponent, "0")}.0`;
}
