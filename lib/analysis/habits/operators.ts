/** Operators that another language would read otherwise. */

import * as tree from "../../syntax/tree.ts";
import type { Procedure } from "../bindings.ts";
import { keptLogicIn, walkOwn } from "../positions.ts";
import { builtinCalled } from "./calls.ts";
import { notTheOperand } from "./messages.ts";
import { before, fixBy, type Suspect, suspect } from "./suspect.ts";

export function misreadOperators(procedure: Procedure): Suspect[] {
  const found: Suspect[] = [];
  let kept: ReadonlySet<tree.Binary> | undefined;
  walkOwn(procedure, (node) => {
    if (node.kind !== "binary") return;
    const { operator } = node.rest[0];
    const misread = operator === "||" || operator === "&&"
      ? logicOfValues(node, procedure, () => (kept ??= keptLogicIn(procedure)).has(node))
      : misreadComparison(node);
    if (misread) found.push(misread);
  });
  return found;
}

/** A literal is wrong in a condition too: `x == "a" || "b"` always holds. */
function logicOfValues({ rest }: tree.Binary, procedure: Procedure, isKept: () => boolean): Suspect | undefined {
  const last = rest.at(-1)!;
  const node = tree.ungrouped(last.operand);
  const isLiteral = node.kind === "literal"
    ? node.scalar.type !== "boolean"
    : /^(?:template|list|record|lambda)$/.test(node.kind);
  const builtin = builtinCalled(node, procedure);
  const isValue = builtin
    ? builtin.signature.returns?.includes("null") === false
    : node.kind === "binary" && node.rest[0].operator !== "??";
  if (!isLiteral && !(isValue && isKept())) return undefined;
  const edits = rest.map(({ start, end }) => ({ start, end, text: "??" }));
  const fix = last.operator === "||" ? { title: 'Use "??"', edits } : undefined;
  return suspect("type", last, notTheOperand(procedure.source.slice(last), "the value on its right"), {
    fix,
    holds: builtin?.holds,
  });
}

function misreadComparison(node: tree.Binary): Suspect | undefined {
  const { first, rest: [operation, next] } = node;
  if (operation.operator === "in" && first.kind === "unary" && first.operator === "!") {
    const advice = { message: '"!" applies only to the value before "in"', hint: "Write a not in b" };
    const opening = { start: first.start, end: first.operand.start };
    return suspect("type", first, advice, fixBy('Use "not in"', opening, "", { ...before(operation), text: "not " }));
  }
  const isFlag = next?.operand.kind === "literal" && next.operand.scalar.type === "boolean";
  if (!next || isFlag || !/^(?:[=!]=|[<>]=?)$/.test(operation.operator)) return undefined;
  const hint = `Write a ${operation.operator} b && b ${next.operator} c`;
  return suspect("type", next, { message: "Comparisons cannot be chained", hint });
}
