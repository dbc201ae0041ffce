/** Operators on operands: an inline path for small integers and known floats, and a helper for everything else. */

import type { Span } from "../../base/source.ts";
import type { ArithmeticOperator, OrderOperator } from "../../syntax/tree.ts";
import { ARITHMETIC, invalidOperands, negate } from "../arithmetic.ts";
import { compare, equals } from "../compare.ts";
import { exact, notFinite, toDouble } from "../numbers.ts";
import { Float, isNumeric, type Value } from "../values.ts";
import type { Emitter, Operand } from "./emitter.ts";
import { arithmeticKind, isNumericKind } from "./kinds.ts";

/** A condition that all the operands are small integers. */
function areSmall(...operands: Operand[]): string {
  const unproven = operands.filter(({ kind }) => kind !== "small");
  return unproven.map(({ code }) => `typeof ${code} === "number"`).join(" && ") || "true";
}

export function emitArithmetic(
  out: Emitter,
  operator: ArithmeticOperator,
  a: Operand,
  b: Operand,
  span: Span,
): Operand {
  const kind = arithmeticKind(operator, a.kind, b.kind);
  if (kind === "float") return emitFloatArithmetic(out, operator, a, b, span);
  const general = out.located(span, out.call(ARITHMETIC[operator], out.boxed(a), out.boxed(b), "cx"));
  if (operator === "/" || a.kind === "float" || b.kind === "float") return { code: out.temporary(general), kind };
  // Adding zero turns the -0 of `0 * -1` into 0.
  const small = `${a.code} ${operator} ${b.code}${operator === "*" || operator === "%" ? " + 0" : ""}`;
  if (operator === "%") {
    // Beyond 32 bits, the helper is quicker than JavaScript's own operator.
    const isQuick = `${areSmall(a, b)} && (${a.code} | 0) === ${a.code} && ${b.code} !== 0`;
    return { code: out.temporary(`${isQuick} ? ${small} : ${general}`), kind };
  }
  const result = out.temporary();
  // The first test costs nothing where V8 has seen only 32 bits.
  const isSafe = `((${result} = ${small}) | 0) === ${result} || ${out.call(Number.isSafeInteger, result)}`;
  out.line(`if (!(${areSmall(a, b)} && (${isSafe}))) ${result} = ${general};`);
  return { code: result, kind };
}

function emitFloatArithmetic(out: Emitter, operator: ArithmeticOperator, a: Operand, b: Operand, span: Span): Operand {
  const double = ({ code, kind }: Operand) => {
    if (kind === "float" || kind === "small") return code;
    const converted = isNumericKind(kind)
      ? out.call(toDouble, code)
      : out.located(span, out.call(rightOperand, out.constant(operator), code));
    return out.temporary(`typeof ${code} === "number" ? ${code} : ${converted}`);
  };
  const [left, right] = [double(a), double(b)];
  const result = out.temporary(`${left} ${operator} ${right}`);
  const failure = operator === "/" || operator === "%" ? out.call(notFinite, right) : out.call(notFinite);
  out.line(`if (${result} - ${result} !== 0) throw ${out.located(span, failure)};`);
  return { code: result, kind: "float" };
}

/** The double that a float is to be divided by, or reduced by. */
function rightOperand(operator: ArithmeticOperator, value: Value): number {
  if (isNumeric(value)) return toDouble(value);
  throw invalidOperands(operator, new Float(0), value);
}

export function emitNegation(out: Emitter, operand: Operand, span: Span): Operand {
  const { code, kind } = operand;
  if (kind === "float") return { code: out.temporary(`-${code}`), kind };
  const negated = out.temporary(`${areSmall(operand)} ? 0 - ${code} : ${out.located(span, out.call(negate, code))}`);
  return { code: negated, kind: isNumericKind(kind) ? kind : "unknown" };
}

export function emitOrder(out: Emitter, operator: OrderOperator, a: Operand, b: Operand, span: Span): Operand {
  if (involvesFloat(a, b) && isNumericKind(a.kind) && isNumericKind(b.kind)) {
    const unboxed = ({ code, kind }: Operand) => kind === "numeric" ? out.call(exact, code) : code;
    return { code: out.temporary(`${unboxed(a)} ${operator} ${unboxed(b)}`), kind: "boolean" };
  }
  const general = `${out.located(span, out.call(compare, out.boxed(a), out.boxed(b), "cx"))} ${operator} 0`;
  return withSmallPath(out, operator, a, b, general);
}

export function emitEquality(out: Emitter, a: Operand, b: Operand, span: Span): Operand {
  const isWord = ({ code }: Operand) => code === "null" || code === "true" || code === "false";
  if (isWord(a) || isWord(b)) return { code: out.temporary(`${a.code} === ${b.code}`), kind: "boolean" };
  return withSmallPath(out, "===", a, b, out.located(span, out.call(equals, out.boxed(a), out.boxed(b), "cx")));
}

function withSmallPath(
  out: Emitter,
  operator: OrderOperator | "===",
  a: Operand,
  b: Operand,
  general: string,
): Operand {
  const code = involvesFloat(a, b) ? general : `${areSmall(a, b)} ? ${a.code} ${operator} ${b.code} : ${general}`;
  return { code: out.temporary(code), kind: "boolean" };
}

function involvesFloat(a: Operand, b: Operand): boolean {
  return a.kind === "float" || b.kind === "float";
}
