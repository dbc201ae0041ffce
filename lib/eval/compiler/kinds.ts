/**
 * What can be told about a value before running. A `float` is held as a bare double and boxed only when it escapes,
 * which takes allocation out of numeric loops. A `small` integer is a JavaScript number, and so needs no test before
 * arithmetic. The other kinds exist to prove that something is one of those.
 */

import { type Binding, needsCell, type Procedure } from "../../analysis/bindings.ts";
import type { BasicType } from "../../catalog/signature.ts";
import type * as tree from "../../syntax/tree.ts";
import { basicTypeOf } from "../annotations.ts";
import { Native } from "../callables.ts";
import type { Linker } from "../linker.ts";

export type Kind = "small" | "integer" | "float" | "numeric" | "boolean" | "unknown";

export function isIntegerKind(kind: Kind): boolean {
  return kind === "small" || kind === "integer";
}

export function isNumericKind(kind: Kind): boolean {
  return isIntegerKind(kind) || kind === "float" || kind === "numeric";
}

/** The kind of the result, if the operation succeeds. */
export function arithmeticKind(operator: tree.ArithmeticOperator, left: Kind, right: Kind): Kind {
  // A number can be added to a text or multiplied by a duration. The other operators can only take another number.
  const numeric = isNumericKind(left) && (isNumericKind(right) || (operator !== "+" && operator !== "*"));
  if (!numeric) return "unknown";
  if (left === "float" || right === "float") return "float";
  if (!isIntegerKind(left) || !isIntegerKind(right) || operator === "/") return "numeric";
  return operator === "%" && (left === "small" || right === "small") ? "small" : "integer";
}

export function kindOfLiteral(scalar: tree.Scalar): Kind {
  if (scalar.type === "integer") return typeof scalar.value === "number" ? "small" : "integer";
  return scalar.type === "number" ? "float" : "unknown";
}

export function isArithmetic(operator: tree.BinaryOperator): operator is tree.ArithmeticOperator {
  return operator.length === 1 && "+-*/%".includes(operator);
}

export function kindOfTypes(types: readonly (BasicType | undefined)[] | undefined): Kind {
  const only = types?.length === 1 ? types[0] : undefined;
  return only === "integer" || only === "boolean" ? only : only === "number" ? "numeric" : "unknown";
}

/** The builtin that a call is sure to reach, if there is one. */
export function certainNative(call: tree.Expression, procedure: Procedure, linker: Linker): Native | undefined {
  if (call.kind !== "call") return undefined;
  const { receiver, variable, target } = linker.plan(call, procedure);
  return !receiver && !variable && target instanceof Native ? target : undefined;
}

export function isRangeLoop({ key, item, iterable }: tree.For, procedure: Procedure, linker: Linker): boolean {
  const native = certainNative(iterable, procedure, linker);
  return !key && item.kind === "name" && native?.signature.name === "range" && native.traits.timing === "immediate";
}

/** Starts from each variable's first value, and widens until every assignment agrees. */
export function inferKinds(procedure: Procedure, linker: Linker): ReadonlyMap<Binding, Kind> {
  const kinds = new Map<Binding, Kind>();

  function kindOf(node: tree.Expression): Kind {
    switch (node.kind) {
      case "literal":
        return kindOfLiteral(node.scalar);
      case "name":
        return kinds.get(procedure.bindings.get(node)!) ?? "unknown";
      case "group":
        return kindOf(node.inner);
      case "unary": {
        const operand = kindOf(node.operand);
        return node.operator === "-" && isNumericKind(operand) ? operand : "unknown";
      }
      case "binary":
        return node.rest.reduce(
          (left, { operator, operand }) =>
            isArithmetic(operator) ? arithmeticKind(operator, left, kindOf(operand)) : "unknown",
          kindOf(node.first),
        );
      default:
        return kindOfTypes(certainNative(node, procedure, linker)?.signature.returns);
    }
  }

  function initialKind(binding: Binding): Kind {
    const { declaration, type } = binding;
    if (needsCell(binding)) return "unknown";
    if (declaration?.kind === "for") return isRangeLoop(declaration, procedure, linker) ? "small" : "unknown";
    const given = declaration?.kind === "let" ? kindOf(declaration.value) : "unknown";
    return given === "unknown" && type && !type.optional ? kindOfTypes([basicTypeOf(type, linker.definitions)]) : given;
  }

  // An assignment may use a variable that is declared after its target.
  for (const binding of procedure.locals) kinds.set(binding, initialKind(binding));
  for (let changed = true; changed;) {
    changed = false;
    for (const binding of procedure.locals) {
      const before = kinds.get(binding)!;
      if (before === "unknown") continue;
      let kind = widen(initialKind(binding), before);
      kinds.set(binding, kind);
      for (const { operator, value } of binding.assignments) {
        kind = widen(kind, operator ? arithmeticKind(operator, kind, kindOf(value)) : kindOf(value));
      }
      kinds.set(binding, kind);
      changed ||= kind !== before;
    }
  }
  return kinds;
}

function widen(a: Kind, b: Kind): Kind {
  if (a === b) return a;
  if (isIntegerKind(a) && isIntegerKind(b)) return "integer";
  return isNumericKind(a) && isNumericKind(b) ? "numeric" : "unknown";
}
