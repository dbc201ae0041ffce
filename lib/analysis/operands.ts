/** Ways in which the guard of an inline rule would look at the wrong operand, or compare one with what it never is. */

import { nearName } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import * as tree from "../syntax/tree.ts";
import { walk } from "../syntax/walk.ts";

/** The parameters of builtins that a pattern can bind, by their place in it. */
const BOUND_PARAMETERS: readonly (readonly string[])[] = [["path", "folder", "url", "agent", "name", "memory"], [
  "message",
]];

/** Why a name in a pattern would not stand for what it says. `args` are those of the tool, function or agent. */
export function misreadOperand(callee: string, name: string, at: number, args?: readonly string[]): string | undefined {
  if (args) {
    const meant = args.includes(name) ? undefined : nearName(name, args);
    return meant && meant !== args[at]
      ? `${callee} has no argument ${cite(name)}. Did you mean ${cite(meant)}?`
      : undefined;
  }
  const { parameters = [] } = BUILTINS.get(callee)?.signature ?? {};
  const isHidden = parameters.some((each) => each.name === name) && !BOUND_PARAMETERS[at]?.includes(name);
  return isHidden ? `a rule cannot see the argument ${cite(name)} of ${callee}` : undefined;
}

/** A test of whether a name, or a field of one, is a literal. */
export interface Comparison {
  readonly path: readonly string[];
  readonly literal: tree.Literal;
}

export function comparisonsIn(guard: tree.Expression): Comparison[] {
  const pairs: (readonly tree.Expression[])[] = [];
  walk([guard], (node) => {
    if (node.kind === "binary" && ["==", "!=", "in", "not in"].includes(node.rest[0].operator)) {
      pairs.push([node.first, node.rest[0].operand]);
    } else if (node.kind === "call") {
      const { callee, args } = node;
      const [name, receiver] = callee.kind === "member"
        ? [callee.field.text, [callee.object]]
        : [tree.wordOf(callee), []];
      const operands = [...receiver, ...args.map(({ value }) => value)];
      if (name === "contains" && operands.length === 2 && operands[0].kind === "list") pairs.push(operands);
    }
  });
  return pairs.flatMap(([a, b]) => [[a, b], [b, a]]).flatMap(([subject, other]) => {
    const path = pathOf(subject);
    const values = other.kind === "list" ? other.items : [other];
    return values.flatMap((literal) => path && literal.kind === "literal" ? { path, literal } : []);
  });
}

function pathOf(expression: tree.Expression): string[] | undefined {
  const node = tree.ungrouped(expression);
  if (node.kind === "name") return [node.text];
  if (node.kind === "chain") return pathOf(node.inner);
  const key = node.kind === "member"
    ? node.field.text
    : node.kind === "index" && node.index.kind === "literal"
    ? tree.wordOf(node.index)
    : undefined;
  const start = key === undefined ? undefined : pathOf((node as tree.Member).object);
  return start && [...start, key!];
}

/** `type` is that of the operand: "string", "number", "boolean", or anything else if it is none of them. */
export function clashIn({ path, literal: { scalar } }: Comparison, type: string): string | undefined {
  const types = [type, scalar.type === "integer" ? "number" : scalar.type];
  if (types[0] === types[1] || !types.every((each) => ["string", "number", "boolean"].includes(each))) return undefined;
  const { value } = scalar as { value: unknown };
  const [written, mended] = scalar.type === "string" ? [cite(value as string), value] : [value, `"${value}"`];
  return `${path.join(".")} is a ${type}, so it never equals ${written}. Write ${mended}`;
}
