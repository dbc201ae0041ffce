/** The `when` of a conditional. One that is not understood is refused, since the words left out may be a safeguard. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { type Arguments, isNumeric } from "./backend.ts";
import type { Manifest } from "./schema.ts";

type Condition = (args: Arguments) => boolean;

const CLAUSE = /^\s*([\w-]+)\s*([=!]=|[<>]=?)\s*(?:'([^']*)'|"([^"]*)"|(-?\d+(?:\.\d+)?))\s*$/;

/** The orders, of the argument to the number, that each operator accepts. */
const ORDERS: Readonly<Record<string, readonly number[]>> = {
  "==": [0],
  "!=": [-1, 1],
  "<": [-1],
  "<=": [-1, 0],
  ">": [1],
  ">=": [0, 1],
};

export function readCondition(when: string, conditional: string, { args: parameters }: Manifest): Condition {
  const fault = (text: string) => new Failure("tool", `command.conditionals.${conditional}.when: ${text}`);
  const clauses = when.split(" and ").map((clause): Condition => {
    const [, name, operator, single, double, number] = CLAUSE.exec(clause) ?? [];
    if (!name) throw fault(`Expected comparisons such as arg == 'x', arg != 'x' or arg >= 10, joined by "and"`);
    if (!Object.hasOwn(parameters, name)) throw fault(`There is no argument ${cite(name)}`);
    if (number === undefined) {
      if (/[<>]/.test(operator)) throw fault(`${operator} compares numbers, which have no quotes`);
      return (args) => ((args.get(name) ?? "") === (single ?? double)) === (operator === "==");
    }
    if (!isNumeric(parameters[name].type)) throw fault(`The argument ${cite(name)} is not a number. Quote ${number}`);
    return (args) => args.has(name) && ORDERS[operator].includes(order(args.get(name)!, number));
  });
  return (args) => clauses.every((holds) => holds(args));
}

function order(...numerals: [string, string]): number {
  const [a, b] = numerals.map((text) => /^-?\d+$/.test(text) ? BigInt(text) : Number(text));
  return a < b ? -1 : a > b ? 1 : 0;
}
