/** What is said of the habits that may show only when the code runs. */

import { cite } from "../../base/text.ts";
import type { Advice } from "./suspect.ts";

export const NO_COMPARATOR: Advice = {
  message: "sort_by() takes a function of one item, and does not compare two",
  hint: "Give the value to sort by, as in sort_by(rows, row => row.total, descending: true)",
};

/** `operator` is as it was written. `operand` describes the value that Python or JavaScript would have given. */
export function notTheOperand(operator: string, operand: string): Advice {
  return {
    message: `${cite(operator)} gives true or false, and cannot give ${operand}`,
    hint: operator === "||" || operator === "or"
      ? `For a default, write a ?? b, or a ? a : b if empty text and 0 should get it too. For a boolean, write !!(a ${operator} b)`
      : `To get the value, write a?.field, or a ? b : null. For a boolean, write !!(a ${operator} b)`,
  };
}

export function notAssignable(name: string): Advice {
  return {
    message: `A function cannot assign to the top-level variable ${cite(name)}`,
    hint: `Return the new value, or keep it in a field of a map. For a variable of its own, write let ${name} = ...`,
  };
}
