/** What Cedar's operators and functions take and give. */

import { quote } from "../../base/text.ts";
import { BOOL, DECIMAL, LONG, type Shape } from "./shapes.ts";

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
