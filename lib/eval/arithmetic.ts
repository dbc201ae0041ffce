/**
 * The arithmetic operators in full. Compiled code handles small integers and known floats itself.
 *
 * Most have a short function for the common cases, which V8 puts in line, and a long one for the rest.
 */

import { Failure } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import type { ArithmeticOperator } from "../syntax/tree.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import { divisionByZero, float, integer, toDouble } from "./numbers.ts";
import { showScalar } from "./show.ts";
import {
  AgentHandle,
  Callable,
  DateTime,
  describe,
  Float,
  type Integer,
  isInteger,
  isNumeric,
  type Numeric,
  type Value,
} from "./values.ts";

export type Operator = (a: Value, b: Value, cx: Meter) => Value;

export function add(a: Value, b: Value, cx: Meter): Value {
  if (typeof a === "string" && (typeof b === "string" || typeof b === "number")) return a + b;
  return a instanceof Float && b instanceof Float ? float(a.value + b.value) : addAny(a, b, cx);
}

function addAny(a: Value, b: Value, cx: Meter): Value {
  if (isInteger(a) && isInteger(b)) {
    return typeof a === "number" && typeof b === "number" && Number.isSafeInteger(a + b)
      ? a + b
      : integer(BigInt(a) + BigInt(b));
  }
  if (isNumeric(a) && isNumeric(b)) return float(toDouble(a) + toDouble(b));
  if (typeof a === "string" && isScalar(b)) return a + showScalar(b);
  if (typeof b === "string" && isScalar(a)) return showScalar(a) + b;
  if (Array.isArray(a) && Array.isArray(b)) {
    cx.reserveItems(a.length + b.length);
    return a.concat(b);
  }
  if (a instanceof Quantity && b instanceof Quantity && a.dimension === b.dimension) {
    return combine(a, b, a.ticks + b.ticks);
  }
  if (a instanceof DateTime && isDuration(b)) return moved(a, b.amount);
  if (b instanceof DateTime && isDuration(a)) return moved(b, a.amount);
  throw invalidOperands("+", a, b);
}

export function subtract(a: Value, b: Value): Value {
  return a instanceof Float && b instanceof Float ? float(a.value - b.value) : subtractAny(a, b);
}

function subtractAny(a: Value, b: Value): Value {
  if (isInteger(a) && isInteger(b)) return integer(BigInt(a) - BigInt(b));
  if (isNumeric(a) && isNumeric(b)) return float(toDouble(a) - toDouble(b));
  if (a instanceof Quantity && b instanceof Quantity && a.dimension === b.dimension) {
    return combine(a, b, a.ticks - b.ticks);
  }
  if (a instanceof DateTime && isDuration(b)) return moved(a, -b.amount);
  if (a instanceof DateTime && b instanceof DateTime) {
    return Quantity.ofMilliseconds(a.epochMilliseconds - b.epochMilliseconds);
  }
  throw invalidOperands("-", a, b);
}

export function multiply(a: Value, b: Value): Value {
  return a instanceof Float && b instanceof Float ? float(a.value * b.value) : multiplyAny(a, b);
}

function multiplyAny(a: Value, b: Value): Value {
  if (isInteger(a) && isInteger(b)) return integer(BigInt(a) * BigInt(b));
  if (isNumeric(a) && isNumeric(b)) return float(toDouble(a) * toDouble(b));
  if (a instanceof Quantity && isNumeric(b)) return scaled(a, b);
  if (b instanceof Quantity && isNumeric(a)) return scaled(b, a);
  throw invalidOperands("*", a, b);
}

export function divide(a: Value, b: Value): Value {
  if (isInteger(a) && isInteger(b)) return ratio(a, b);
  if (isNumeric(a) && isNumeric(b)) return float(toDouble(a) / toDouble(b), toDouble(b));
  if (a instanceof Quantity && b instanceof Quantity && a.dimension === b.dimension) return ratio(a.ticks, b.ticks);
  if (a instanceof Quantity && isNumeric(b)) {
    if (toDouble(b) === 0) throw divisionByZero();
    return isInteger(b) ? new Quantity(a.ticks / BigInt(b), a.unit) : withTicks(a, Number(a.ticks) / b.value);
  }
  throw invalidOperands("/", a, b);
}

/** The quotient of safe integers never rounds up to a whole number, and `%` on doubles takes ten times as long. */
function remainder(a: Value, b: Value): Value {
  return typeof a === "number" && typeof b === "number" && b !== 0 ? a - Math.trunc(a / b) * b : remainderAny(a, b);
}

function remainderAny(a: Value, b: Value): Value {
  if (isInteger(a) && isInteger(b)) return integer(BigInt(a) % nonZero(BigInt(b)));
  if (isNumeric(a) && isNumeric(b)) return float(toDouble(a) % toDouble(b), toDouble(b));
  if (a instanceof Quantity && b instanceof Quantity && a.dimension === b.dimension) {
    return combine(a, b, a.ticks % nonZero(b.ticks));
  }
  throw invalidOperands("%", a, b);
}

export const ARITHMETIC: Readonly<Record<ArithmeticOperator, Operator>> = {
  "+": add,
  "-": subtract,
  "*": multiply,
  "/": divide,
  "%": remainder,
};

export function negate(value: Value): Value {
  if (typeof value === "number") return 0 - value;
  if (typeof value === "bigint") return integer(-value);
  if (value instanceof Float) return new Float(-value.value);
  if (value instanceof Quantity) return new Quantity(-value.ticks, value.unit);
  throw new Failure("type", `Cannot negate ${describe(value)}`);
}

/** An integer when the division is exact. */
function ratio(a: Integer, b: Integer): Numeric {
  if (typeof a === "number" && typeof b === "number" && b !== 0) return a % b === 0 ? a / b + 0 : new Float(a / b);
  const [dividend, divisor] = [BigInt(a), nonZero(BigInt(b))];
  return dividend % divisor === 0n ? integer(dividend / divisor) : new Float(Number(a) / Number(b));
}

function nonZero(divisor: bigint): bigint {
  if (divisor === 0n) throw divisionByZero();
  return divisor;
}

/** The result shows in the finer of the two units. */
function combine(a: Quantity, b: Quantity, ticks: bigint): Quantity {
  return new Quantity(ticks, a.unit.ticks <= b.unit.ticks ? a.unit : b.unit);
}

function scaled(quantity: Quantity, factor: Numeric): Quantity {
  if (isInteger(factor)) return new Quantity(quantity.ticks * BigInt(factor), quantity.unit);
  return withTicks(quantity, Number(quantity.ticks) * factor.value);
}

function withTicks({ unit }: Quantity, ticks: number): Quantity {
  return new Quantity(BigInt(Math.round(float(ticks).value)), unit);
}

function moved(time: DateTime, milliseconds: number): DateTime {
  return dateTime(time.epochMilliseconds + Math.round(milliseconds));
}

export function dateTime(epochMilliseconds: number): DateTime {
  if (Number.isNaN(new Date(epochMilliseconds).getTime())) {
    throw new Failure("arithmetic", "The datetime is out of range");
  }
  return new DateTime(epochMilliseconds);
}

function isDuration(value: Value): value is Quantity {
  return value instanceof Quantity && value.dimension === "duration";
}

function isScalar(value: Value): value is Exclude<Value, Value[] | ScriptMap | Callable | AgentHandle> {
  return !(Array.isArray(value) || value instanceof ScriptMap || value instanceof Callable ||
    value instanceof AgentHandle);
}

export function invalidOperands(operator: ArithmeticOperator, a: Value, b: Value): Failure {
  const [left, right] = [describe(a), describe(b)];
  const attempt = {
    "+": `add ${left} and ${right}`,
    "-": `subtract ${right} from ${left}`,
    "*": `multiply ${left} by ${right}`,
    "/": `divide ${left} by ${right}`,
    "%": `take the remainder of ${left} and ${right}`,
  }[operator];
  return new Failure("type", `Cannot ${attempt}`, operandHint(operator, a, b));
}

function operandHint(operator: ArithmeticOperator, a: Value, b: Value): string | undefined {
  const either = (test: (value: Value) => boolean) => test(a) || test(b);
  if (either((value) => value === null)) return "Give a value that may be null a default with ??";
  if (either((value) => typeof value === "string")) {
    if (operator === "+") return "Use format() or to_string() to put it in a text";
    return operator === "*"
      ? "Use repeat() to repeat a text, or to_number() to read one"
      : "Read a text with to_number()";
  }
  if (operator === "+" && a instanceof ScriptMap && b instanceof ScriptMap) return "Use merge() to combine maps";
  if (operator === "+" && Array.isArray(a)) return "Use push() to add one item";
  return either(isNumeric) && either((value) => value instanceof Quantity) ? "Give the number a unit" : undefined;
}
