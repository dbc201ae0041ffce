/** What becomes of an expression's value: it is dropped, only tested for truth, or used. */

import { BUILTINS } from "../catalog/catalog.ts";
import { parameterAt } from "../catalog/signature.ts";
import * as tree from "../syntax/tree.ts";
import { type AnyNode, SKIP, walk } from "../syntax/walk.ts";
import type { Procedure } from "./bindings.ts";
import { resultsOf } from "./flow.ts";
import { basicTypeNamed } from "./type_names.ts";

/** Visits a procedure's own code. The functions inside it are visited, but not entered. */
export function walkOwn({ parameters, body }: Procedure, visit: (node: AnyNode) => void): void {
  walk([...parameters.flatMap(({ fallback }) => fallback ?? []), body], (node) => {
    visit(node);
    return node.kind === "lambda" || node.kind === "function" ? SKIP : undefined;
  });
}

/** The statements directly in a node whose values nothing can get. */
export function droppedIn(node: AnyNode): tree.Statement[] {
  if (node.kind === "block") return node.statements.slice(0, -1).flatMap(resultsOf);
  if (node.kind === "try") return resultsOf(node.cleanup);
  return node.kind === "for" || node.kind === "while" ? resultsOf(node.body) : [];
}

/** The name that a call goes by, as a function or as a method. */
export function nameCalled({ callee }: tree.Call): tree.Name | undefined {
  return callee.kind === "name" ? callee : callee.kind === "member" ? callee.field : undefined;
}

function isLogical(node: AnyNode): node is tree.Binary {
  return node.kind === "binary" && (node.rest[0].operator === "||" || node.rest[0].operator === "&&");
}

/**
 * The `||` and `&&` whose value is kept, and whose last operand may be no boolean. They give a boolean, where Python and
 * JavaScript give the operand, so there the difference would show.
 */
export function keptLogicIn(procedure: Procedure): Set<tree.Binary> {
  const tested = new Set<AnyNode>(isResultTested(procedure) ? resultsOf(procedure.body) : []);
  const kept = new Set<tree.Binary>();
  walkOwn(procedure, (node) => {
    for (const each of [...droppedIn(node), ...testedIn(node, procedure).flatMap(resultsOf)]) tested.add(each);
    if (isLogical(node) && !tested.has(node) && !isBoolean(node.rest.at(-1)!.operand)) kept.add(node);
  });
  return kept;
}

function testedIn(node: AnyNode, procedure: Procedure): (tree.Expression | undefined)[] {
  switch (node.kind) {
    case "if":
      return node.branches.map(({ pattern, condition }) => pattern ? undefined : condition);
    case "while":
    case "conditional":
      return [node.condition];
    case "match":
      return node.arms.map(({ guard }) => guard);
    case "unary":
      return [node.operand];
    case "binary":
      return isLogical(node) ? [node.first, ...node.rest.map(({ operand }) => operand)] : [];
    case "let":
      return namesBoolean(node.type) ? [node.value] : [];
    case "return":
      return isResultTested(procedure) ? [node.value] : [];
    case "call":
      return node.args.map(({ value }, i) => parameterOf(node, i) === "condition" ? value : undefined);
    default:
      return [];
  }
}

/** A lambda counts as a test, unless a builtin takes it for its values. */
function isResultTested({ kind, returns, parent, body }: Procedure): boolean {
  if (kind !== "lambda") return kind === "guard" || namesBoolean(returns);
  return !parent!.calls.some((call) =>
    call.start < body.start && body.end <= call.end &&
    call.args.some(({ value }, i) =>
      value.kind === "lambda" && value.body === body && /^(?:transform|key)$/.test(parameterOf(call, i) ?? "")
    )
  );
}

/** The name of the builtin's parameter that an argument would go to. */
function parameterOf(call: tree.Call, index: number): string | undefined {
  const signature = BUILTINS.get(nameCalled(call)?.text ?? "")?.signature;
  if (!signature) return undefined;
  return call.args[index].name?.text ?? parameterAt(signature, index + Number(call.callee.kind === "member"))?.name;
}

function namesBoolean(type: tree.Type | undefined): boolean {
  return type !== undefined && basicTypeNamed(type.name.text) === "boolean";
}

function isBoolean(expression: tree.Expression): boolean {
  const node = tree.ungrouped(expression);
  switch (node.kind) {
    case "literal":
      return node.scalar.type === "boolean";
    case "unary":
      return node.operator === "!";
    case "binary":
      return !/^(?:[-+*/%]|\?\?)$/.test(node.rest[0].operator);
    case "call":
      return String(BUILTINS.get(nameCalled(node)?.text ?? "")?.signature.returns) === "boolean";
    default:
      return false;
  }
}
