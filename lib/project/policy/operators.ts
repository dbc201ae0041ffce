/** What Cedar's operators and functions take and give, and how to mend a wrong operand. */

import { quote } from "../../base/text.ts";
import { BOOL, DECIMAL, LONG, type Shape } from "./shapes.ts";
import { pathOf, showTerm, type Term } from "./terms.ts";

interface Operator {
  /** For each operand, the types that will do. */
  readonly takes: readonly (readonly Shape["type"][])[];
  readonly gives: Shape;
  refuses?(operands: readonly Shape[]): { message: string; hint: string } | undefined;
}

function each(names: string, operator: Operator): Record<string, Operator> {
  return Object.fromEntries(names.split(" ").map((name) => [name, operator]));
}

const ORDERED = ["Long", "datetime", "duration"] as const;

/** Those that are not here are taken on trust. */
export const OPERATORS: Readonly<Record<string, Operator>> = {
  ...each("< <= > >=", { takes: [ORDERED, ORDERED], gives: BOOL }),
  ...each("+ - * neg", { takes: [["Long"], ["Long"]], gives: LONG }),
  ...each("lessThan lessThanOrEqual greaterThan greaterThanOrEqual", {
    takes: [["decimal"], ["decimal"]],
    gives: BOOL,
  }),
  ...each("isIpv4 isIpv6 isLoopback isMulticast isInRange", { takes: [["ipaddr"], ["ipaddr"]], gives: BOOL }),
  ...each("containsAll containsAny isEmpty", { takes: [["Set"], ["Set"]], gives: BOOL }),
  contains: { takes: [["Set"]], gives: BOOL },
  in: { takes: [["Entity"], ["Entity", "Set"]], gives: BOOL },
  ip: { takes: [["String"]], gives: { type: "ipaddr" } },
  datetime: { takes: [["String"]], gives: { type: "datetime" } },
  duration: { takes: [["String"]], gives: { type: "duration" } },
  decimal: {
    takes: [["String"]],
    gives: DECIMAL,
    refuses: ([text]) =>
      text.type === "String" && text.value !== undefined && !/^-?\d+\.\d{1,4}$/.test(text.value)
        ? {
          message: `${quote(text.value)} is no decimal`,
          hint: 'It needs one to four digits after a point, as in "100.0"',
        }
        : undefined,
  },
};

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
