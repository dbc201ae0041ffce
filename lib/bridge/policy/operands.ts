/** What the pattern of an inline rule, such as `pay(amount)`, matches and binds. */

import { clashIn, type Comparison, misreadOperand } from "../../analysis/operands.ts";
import { EVERYTHING, type Selector } from "../../analysis/rules.ts";
import { Failure } from "../../base/diagnostic.ts";
import { nearName } from "../../base/suggest.ts";
import { cite, isLike } from "../../base/text.ts";
import { ScriptMap } from "../../eval/map.ts";
import { Float, isInteger, isNumeric, type Value } from "../../eval/values.ts";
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
  /** Gives a rule's text the one spelling that the operand in a place has, if it has one. `named` is the pattern's name. */
  readonly spell?: (text: string, place: number, named: string) => string | undefined;
  /** A host's function is stopped only by a deny that names it. */
  readonly trusted?: true;
  /** It is how the operator has the agent run, and not something that the agent chose to do. Any deny still stops it. */
  readonly needsNoAllow?: boolean;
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
  const truths = operands.map((text, i): Truth => {
    if (typeof text !== "string") return true;
    const [value, spelt] = [given[i], action.spell?.(text, i, name)];
    if (isSpelt(value, spelt ?? text)) return true;
    if (effect !== "deny") return false;
    if (typeof value === "string") return covers(text, spelt, value);
    const isNever = isNumeric(value) && Number.isNaN(Number(text)) && !action.trusted;
    return isNever && `operand ${i + 1} of ${name} is a number, so it never equals ${cite(text)}`;
  });
  return truths.includes(false) ? false : truths.find((truth) => truth !== true) ?? true;
}

function isSpelt(value: Value, text: string): boolean {
  if (value instanceof Float) return value.value === Number(text);
  return (isInteger(value) || typeof value === "boolean" ? String(value) : value) === text;
}

/** A deny is read broadly: `*` is any text, and a folder, an address or a host stands for all that is at it. */
function covers(text: string, spelt: string | undefined, value: string): boolean {
  const fits = (subject: string, pattern: string) => isLike(subject, pattern.split("*"));
  if (spelt === undefined) return fits(value, text);
  const { host, hostname } = URL.parse(value) ?? {};
  const isAtHost = [host, hostname].some((each) => each && fits(each.replace(/\.$/, ""), text.toLowerCase()));
  return isAtHost || spelt === "." || fits(value, spelt) || fits(value, `${spelt.replace(/\/$/, "")}/*`);
}

function noOperand(name: string, place: number): string {
  return `${name} has no operand ${place + 1}`;
}

/** Undefined if the pattern has no such name. Throws if it cannot be told what that stands for. */
export function operandNamed(name: string, selector: Selector, action: PolicyAction): Value | undefined {
  const at = placeOf(name, selector);
  if (at < 0) return undefined;
  const args = selector.name === action.callee?.name ? action.callee.args : undefined;
  if (args?.has(name)) return args.get(name);
  const misread = action.trusted && !args ? undefined : misreadOperand(selector.name, name, at, args?.keys());
  if (misread) throw new Failure("missing", misread);
  const given = operandsFor(selector.name, action);
  if (at >= given.length && !action.trusted) throw new Failure("missing", noOperand(selector.name, at));
  return given[at] ?? null;
}

/** Why a guard's comparison of an operand could never hold, whatever the operand's value. */
export function faultOf(
  comparison: Comparison,
  { effect }: tree.Rule,
  selector: Selector,
  action: PolicyAction,
): string | undefined {
  const clash = action.callee?.isTool && clashOf(comparison, selector, action, action.callee.args);
  return clash || (effect === "deny" ? misspelling(comparison, selector, action) : undefined);
}

function clashOf(
  comparison: Comparison,
  selector: Selector,
  action: PolicyAction,
  args: ScriptMap,
): string | undefined {
  const { path: [root, ...keys] } = comparison;
  const isArgument = (root === "request" || root === "invocation") && keys[0] === "arguments" && keys.length > 1;
  const meant = isArgument && !args.has(keys[1]) ? nearName(keys[1], args.keys()) : undefined;
  if (meant) return `there is no argument ${cite(keys[1])}. Did you mean ${cite(meant)}?`;
  const value = keys.slice(isArgument ? 1 : 0).reduce<Value | undefined>(
    (within, key) => within instanceof ScriptMap ? within.get(key) : undefined,
    isArgument ? args : operandNamed(root, selector, action),
  );
  return clashIn(comparison, isNumeric(value ?? null) ? "number" : typeof value);
}

function misspelling(
  { path: [name, ...keys], literal: { scalar } }: Comparison,
  selector: Selector,
  { callee, spell }: PolicyAction,
): string | undefined {
  const at = placeOf(name, selector);
  if (at < 0 || keys.length > 0 || scalar.type !== "string" || scalar.value === "") return undefined;
  const named = callee?.name === selector.name ? callee.args.keys().indexOf(name) : -1;
  const spelt = spell?.(scalar.value, named < 0 ? at : named, selector.name) ?? scalar.value;
  return spelt === scalar.value ? undefined : `${name} is never spelt ${cite(scalar.value)}. Write ${cite(spelt)}`;
}

function placeOf(name: string, { operands }: Selector): number {
  return operands.findIndex((operand) => typeof operand !== "string" && operand.text === name);
}
