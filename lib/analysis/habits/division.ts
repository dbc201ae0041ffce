/** `a // b`. A comment is taken for a division only if all of it is a sum, of numbers and of variables in scope. */

import { Source } from "../../base/source.ts";
import { commentsAfterOperands, NO_DIVISION, type TrailingComment } from "../../syntax/comments.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import type * as tree from "../../syntax/tree.ts";
import type { AnyNode } from "../../syntax/walk.ts";
import type { Procedure } from "../bindings.ts";
import { walkOwn } from "../positions.ts";
import type { Resolution } from "../resolution.ts";
import { builtinCalled } from "./calls.ts";
import { fixBy, type Suspect, suspect } from "./suspect.ts";

/** Longer comments are prose, and so are dates. */
const WORTH_PARSING = /^(?! *\d+-\d+-\d)=?[\w\s.,;()[\]+*/%<>=!-]{1,80}$/;

const OPERANDS: readonly string[] = ["name", "literal", "call", "member", "index", "group"];

interface Division {
  readonly comment: TrailingComment;
  readonly divisor: tree.Expression;
  /** The variables that the comment would read. */
  readonly names: readonly string[];
}

export function floorDivisions({ source, tokens, comments }: Program, { all }: Resolution): Suspect[] {
  const divisions = new Map(
    commentsAfterOperands(source, tokens, comments).flatMap(asDivision).map((each) => [each.comment.operand.end, each]),
  );
  const found: Suspect[] = [];
  for (const procedure of divisions.size > 0 ? all : []) {
    const statements = new Set<AnyNode>();
    const targets = new Map<number, string>();
    walkOwn(procedure, (node) => {
      if (node.kind === "block" && procedure.kind === "script") node.statements.forEach((each) => statements.add(each));
      if (node.kind === "let") targets.set(node.end, node.name.text);
      const division = isDividend(node) && divisions.get(node.end);
      if (!division) return;
      divisions.delete(node.end);
      // In `add(1, 2) // 3` the comment shows a result, and in `let total = 5 // total` it repeats a name.
      const isRemark = division.names.includes(targets.get(node.end)!) && node.kind === "literal" ||
        (statements.has(node) && node.kind === "call" && !builtinCalled(node, procedure));
      if (!isRemark && mayBeNumber(node, procedure)) found.push(report(node, division, procedure));
    });
  }
  return found;
}

function asDivision(comment: TrailingComment): Division[] {
  const text = comment.text.replace(/(?:#|\/\/).*/, "");
  if (!WORTH_PARSING.test(text)) return [];
  const { items: [first], status } = parse(new Source("", text.replace(/^=/, " ")));
  const names: string[] = [];
  if (status !== "complete" || !first || !isSum(first, names) || /^\s*[^\s;]/.test(text.slice(first.end))) return [];
  let divisor = first as tree.Expression;
  while (divisor.kind === "binary") divisor = divisor.first;
  return [{ comment, divisor, names }];
}

function isSum(node: AnyNode, names: string[]): boolean {
  switch (node.kind) {
    case "name":
      return names.push(node.text) > 0;
    case "literal":
      return node.scalar.type === "integer" || node.scalar.type === "number";
    case "member":
    case "index":
      return isSum(node.object, names);
    case "group":
      return isSum(node.inner, names);
    case "unary":
      return isSum(node.operand, names);
    case "call":
      return node.args.every(({ value }) => isSum(value, names)) &&
        (node.callee.kind === "name" ? node.args.length > 0 : isSum(node.callee, names));
    case "binary":
      return [node.first, ...node.rest.map(({ operand }) => operand)].every((each) => isSum(each, names));
    default:
      return false;
  }
}

/** What binds at least as tightly as `//` would. */
function isDividend(node: AnyNode): node is tree.Expression {
  if (node.kind === "binary") return "*/%".includes(node.rest[0].operator);
  return OPERANDS.includes(node.kind) || (node.kind === "unary" && node.operator === "-");
}

/** Nobody divides a zero. */
function mayBeNumber(node: tree.Expression, procedure: Procedure): boolean {
  if (node.kind === "literal") return Boolean("value" in node.scalar && node.scalar.value);
  return builtinCalled(node, procedure)?.signature.returns?.some((type) => type === "integer" || type === "number") ??
    true;
}

function report(dividend: tree.Expression, { comment, divisor, names }: Division, procedure: Procedure): Suspect {
  const left = procedure.source.slice(dividend);
  const quotient = `floor(${left} / ${comment.text.slice(divisor.start, divisor.end)})`;
  const mended = comment.text.startsWith("=") ? `${left} = ${quotient}` : quotient;
  const hint = `Write ${mended}. If it is a comment, begin it with "#"`;
  const others = names.filter((name) => !isLocal(name, procedure, comment.start));
  return suspect("value", comment, { message: NO_DIVISION, hint }, {
    holds: ({ isVariable }) => others.every(isVariable),
    ...fixBy("Divide with floor()", { start: dividend.start, end: comment.start + 2 + divisor.end }, mended),
  });
}

function isLocal(text: string, procedure: Procedure | undefined, at: number): boolean {
  return procedure !== undefined && (isLocal(text, procedure.parent, at) ||
    procedure.locals.some(({ name, extent }) => name.text === text && extent.start <= at && at <= extent.end));
}
