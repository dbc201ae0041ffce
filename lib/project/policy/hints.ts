/** How to mend a wrong operand or attribute. */

import { suggest } from "../../base/suggest.ts";
import { cite, listed, quote } from "../../base/text.ts";
import type { Fields, Shape } from "./shapes.ts";
import { pathOf, showTerm, type Term } from "./terms.ts";

/** The attributes of the context that only one action has, and that one must be named. */
const GUARDED: ReadonlyMap<string, string> = new Map([
  ["host", "http"],
  ["method", "http"],
  ["path", "write"],
  ["name", "secret"],
]);

export function noField(
  { of, attribute }: Term & { kind: "." | "has" },
  { fields }: Fields,
): { message: string; hint?: string } {
  const message = `${showTerm(of)} has no attribute ${cite(attribute)}`;
  const [path, args] = [pathOf(of) ?? [], fields.get("args")];
  if (args?.type === "Record" && args.fields.has(attribute)) {
    return { message, hint: `Did you mean context.args.${attribute}?` };
  }
  const near = suggest(attribute, fields.keys());
  if (near) return { message, hint: near };
  if (path.join() === "context" && GUARDED.has(attribute)) {
    return { message, hint: `A rule has it only if it names Action::"${GUARDED.get(attribute)}"` };
  }
  if (path[1] === "sums") return { message, hint: "Only an argument that is declared as a number is added up" };
  return { message, hint: fields.size > 0 ? `It has ${listed([...fields.keys()], "and")}` : undefined };
}

/** `term` has the type of `shape`, where `wanted` is needed, and `other` is what it is compared with. */
export function typeClashHint(term: Term, shape: Shape, wanted: string, other?: Term): string | undefined {
  const [shown, path] = [showTerm(term), pathOf(term)];
  const literal = other?.kind === "value" ? other.value : undefined;
  if (path?.slice(0, 3).join() === "context,invocation,arguments" && path.length === 4) {
    return `These are always text. ${shown.replace("invocation.arguments", "args")} has the argument's own type`;
  }
  if (shape.type === "decimal") {
    const amount = `decimal("${typeof literal === "number" ? literal : 100}.0")`;
    return `Compare it with ${amount}, as in ${shown}.greaterThan(${amount})`;
  }
  if (shape.type === "Long" && wanted === "decimal") return `Write ${shown} > 100`;
  if (shape.type === "ipaddr") return `Compare it with ip(${quote(String(literal ?? "192.0.2.1"))}), or use isInRange`;
  if (shape.type === "Entity" && typeof literal === "string") return `Write ${shape.entity}::${quote(literal)}`;
  if (shape.type === "Set") return `Write ${shown}.contains(${other ? showTerm(other) : "..."})`;
  if (shape.type === "String" && wanted === "Set") return `For a part of a text, write ${shown} like "*part*"`;
  if (wanted === "Entity") return `For one of several values, write [...].contains(${shown})`;
  if (term.kind === "value" && shape.type === "String") return "Write it without the quotes";
  if (typeof literal === "string") return `Write ${literal} without the quotes`;
  return shape.type === "String" && literal !== undefined ? `Write "${literal}"` : undefined;
}
