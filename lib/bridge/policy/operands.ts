/** What the pattern of an inline rule, such as `pay(amount)`, matches and binds. */

import { clashIn, type Comparison, misreadOperand } from "../../analysis/operands.ts";
import { EVERYTHING, type Selector } from "../../analysis/rules.ts";
import { Failure } from "../../base/diagnostic.ts";
import { nearName } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { ScriptMap } from "../../eval/map.ts";
import { Float, isInteger, type Value } from "../../eval/values.ts";
import type * as tree from "../../syntax/tree.ts";

/** An effect, as rules see it. */
export interface PolicyAction {
  /** Completes "may not …". */
  readonly description: string;
  /** All that a rule may call it. */
  readonly names: readonly string[];
  /** A name that a script chose, which must not earn it an allow. */
  readonly deniedAs?: string;
  /** What a pattern binds: the path or target first. */
  readonly operands: readonly Value[];
  readonly callee?: Callee;
  /** Gives a text in a pattern the one spelling that the operand in its place has. `named` is the pattern's name. */
  readonly spell?: (text: string, place: number, named: string) => string;
  /** A host's function is stopped only by a deny that names it. */
  readonly trusted?: true;
  /** What a guard sees as `request`, besides `name` and `target`. */
  readonly request?: Readonly<Record<string, Value>>;
}

/** The tool, function or agent that is called. In a pattern with its name, an operand can name an argument. */
export interface Callee {
  readonly name: string;
  /** All that it takes, in order, with null for one that is left out. */
  readonly args: ScriptMap;
  /** Other operands are its arguments too, in order. */
  readonly isTool?: true;
}

/** True, false, or why it could not be told. */
export type Truth = boolean | string;

function operandsFor(name: string, { callee, operands }: PolicyAction): readonly Value[] {
  return callee?.isTool && name === callee.name ? callee.args.values() : operands;
}

export function selects({ effect }: tree.Rule, { name, operands }: Selector, action: PolicyAction): Truth {
  const isNamed = action.names.includes(name) || (effect === "deny" && name === action.deniedAs);
  if (!isNamed && (name !== EVERYTHING || action.trusted)) return false;
  const given = operandsFor(name, action);
  const beyond = operands.findIndex((operand, i) => typeof operand === "string" && i >= given.length);
  if (beyond >= 0 && !action.trusted) return noOperand(name, beyond);
  return operands.every((operand, i) =>
    typeof operand !== "string" || isSpelt(given[i], action.spell?.(operand, i, name) ?? operand)
  );
}

function isSpelt(value: Value, text: string): boolean {
  if (value instanceof Float) return value.value === Number(text);
  return (isInteger(value) || typeof value === "boolean" ? String(value) : value) === text;
}

function noOperand(name: string, place: number): string {
  return `${name} has no operand ${place + 1}`;
}

/** Undefined if the pattern has no such name. Throws if it cannot be told what that stands for. */
export function operandNamed(name: string, selector: Selector, action: PolicyAction): Value | undefined {
  const at = selector.operands.findIndex((operand) => typeof operand !== "string" && operand.text === name);
  if (at < 0) return undefined;
  const args = selector.name === action.callee?.name ? action.callee.args : undefined;
  if (args?.has(name)) return args.get(name);
  const misread = action.trusted && !args ? undefined : misreadOperand(selector.name, name, at, args?.keys());
  if (misread) throw new Failure("missing", misread);
  const given = operandsFor(selector.name, action);
  if (at >= given.length && !action.trusted) throw new Failure("missing", noOperand(selector.name, at));
  return given[at] ?? null;
}

/** Why a guard's comparison of a tool's argument could never hold, whatever the argument's value. */
export function faultOf(comparison: Comparison, selector: Selector, action: PolicyAction): string | undefined {
  const { path: [root, ...keys] } = comparison;
  if (!action.callee?.isTool) return undefined;
  const { args } = action.callee;
  const isArgument = (root === "request" || root === "invocation") && keys[0] === "arguments" && keys.length > 1;
  const meant = isArgument && !args.has(keys[1]) ? nearName(keys[1], args.keys()) : undefined;
  if (meant) return `there is no argument ${cite(keys[1])}. Did you mean ${cite(meant)}?`;
  const value = keys.slice(isArgument ? 1 : 0).reduce<Value | undefined>(
    (within, key) => within instanceof ScriptMap ? within.get(key) : undefined,
    isArgument ? args : operandNamed(root, selector, action),
  );
  const isNumber = value instanceof Float || isInteger(value ?? null);
  return clashIn(comparison, isNumber ? "number" : typeof value);
}
