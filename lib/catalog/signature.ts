/** What a function takes, and the one rule for matching arguments to it. */

import { Failure } from "../base/diagnostic.ts";
import { suggest } from "../base/suggest.ts";
import { cite, counted } from "../base/text.ts";

export const BASIC_TYPES = [
  ...["string", "integer", "number", "boolean", "null", "list", "map"],
  ...["duration", "size", "datetime", "function", "agent"],
] as const;

export type BasicType = typeof BASIC_TYPES[number];

export interface ParameterSpec {
  readonly name: string;
  readonly optional: boolean;
  /** A builtin's accepted types. Absent for `any`, and for a script's parameter, which checks itself. */
  readonly types?: readonly BasicType[];
}

export interface Signature {
  readonly name: string;
  /** As help and hints show it. */
  readonly text: string;
  readonly parameters: readonly ParameterSpec[];
  /** How many of the parameters can be given by position. */
  readonly positional: number;
  readonly rest?: ParameterSpec;
  readonly returns?: readonly BasicType[];
}

/** Reads the catalog's notation: `name(a: string, b?: list | map, ...others: any) -> integer`. */
export function readSignature(text: string): Signature {
  const [, name, list, returns] = /^([\w.]+)\((.*)\) -> (.+)$/.exec(text)!;
  const parameters: ParameterSpec[] = [];
  let rest: ParameterSpec | undefined;
  for (const [, dots, name, mark, types] of list.matchAll(/(\.\.\.)?(\w+)(\?)?: ([^,]+)/g)) {
    const parameter = { name, optional: Boolean(mark ?? dots), types: readTypes(types) };
    if (dots) rest = parameter;
    else parameters.push(parameter);
  }
  return { name, text, parameters, positional: parameters.length, rest, returns: readTypes(returns) };
}

function readTypes(text: string): BasicType[] | undefined {
  return text === "any" ? undefined : text.split(" | ") as BasicType[];
}

/** Whether an argument that is left out was needed is for the manifest to say. */
export function toolSignature(name: string, keys: readonly string[]): Signature {
  const parameters = keys.map((key) => ({ name: key, optional: true }));
  return { name, text: `${name}(${keys.join(", ")})`, parameters, positional: keys.length };
}

export function parameterAt({ parameters, rest }: Signature, index: number): ParameterSpec {
  return parameters[index] ?? rest;
}

export function requiredCount({ parameters }: Signature): number {
  return parameters.findLastIndex((parameter) => !parameter.optional) + 1;
}

/**
 * Puts arguments in the order of the parameters, leaving a gap for each one that is omitted. Named arguments take their
 * places first, and the others fill what is left. An argument may be a value, a node or a piece of generated code.
 */
export function bindArguments<T>(
  signature: Signature,
  args: readonly T[],
  names: readonly (string | undefined)[] = [],
): (T | undefined)[] {
  const { name: callee, parameters, positional, rest } = signature;
  const refuse = (message: string, hint = `It is declared as ${signature.text}`) =>
    new Failure("argument", message, hint);
  const slots: (T | undefined)[] = parameters.map(() => undefined);

  names.forEach((name, i) => {
    if (name === undefined) return;
    const slot = parameters.findIndex((parameter) => parameter.name === name);
    if (slot < 0) {
      throw refuse(`${callee}() has no argument named ${cite(name)}`, suggest(name, parameters.map((p) => p.name)));
    }
    if (slots[slot] !== undefined) throw refuse(`${callee}() was given the argument ${cite(name)} twice`);
    slots[slot] = args[i];
  });

  let free = 0;
  args.forEach((argument, i) => {
    if (names[i] !== undefined) return;
    while (slots[free] !== undefined) free++;
    if (free >= positional && !rest) {
      const most = requiredCount(signature) < positional ? "at most " : "";
      throw refuse(`${callee}() takes ${most}${counted(positional, "argument")}, but was given ${args.length}`);
    }
    slots[free] = argument;
  });

  const missing = parameters.find((parameter, i) => !parameter.optional && slots[i] === undefined);
  if (missing) throw refuse(`Missing argument ${cite(missing.name)} for ${callee}()`);
  return slots;
}
