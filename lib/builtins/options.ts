import { Failure } from "../base/diagnostic.ts";
import type { Quantity } from "../base/quantity.ts";
import { suggest } from "../base/suggest.ts";
import { cite, listed, withArticle } from "../base/text.ts";
import { BUILTINS, type OptionTables } from "../catalog/catalog.ts";
import type { OptionTypes } from "../catalog/entry.ts";
import type { ScriptMap } from "../eval/map.ts";
import {
  type AgentHandle,
  type Callable,
  describe,
  type Integer,
  IS_OF_TYPE,
  type Numeric,
  type Value,
} from "../eval/values.ts";

interface Representations {
  string: string;
  integer: Integer;
  number: Numeric;
  boolean: boolean;
  duration: Quantity;
  list: Value[];
  map: ScriptMap;
  function: Callable;
  agent: AgentHandle;
}

export type Options<T> = {
  readonly [Name in keyof T]?: T[Name] extends readonly (infer Type extends keyof Representations)[]
    ? Representations[Type]
    : never;
};

/** Checks a map of options against the builtin's entry in the catalog. */
export function readOptions<Callee extends keyof OptionTables<"options">>(
  callee: Callee,
  given: ScriptMap | undefined,
): Options<OptionTables<"options">[Callee]> {
  return checkedOptions(callee, given, BUILTINS.get(callee)!.entry.options!);
}

/** It keeps their order. A null counts as left out. */
export function checkedOptions<T>(callee: string, given: ScriptMap | undefined, known: OptionTypes): Options<T> {
  const options: Record<string, Value> = {};
  for (const [name, value] of given ?? []) {
    const types = known[oneOf(name, Object.keys(known), `${callee}() has no option`)];
    if (value === null) continue;
    if (!types.some((type) => IS_OF_TYPE[type](value))) {
      const wanted = listed(types.map(withArticle), "or");
      throw new Failure("type", `Option ${cite(name)} of ${callee}() must be ${wanted}, but is ${describe(value)}`);
    }
    options[name] = value;
  }
  return options as Options<T>;
}

/** `refusal` is followed by the word, if that is none of the choices. */
export function oneOf<const T extends string>(word: string, choices: readonly T[], refusal: string): T {
  if (choices.includes(word as T)) return word as T;
  const hint = suggest(word, choices) ?? `Expected ${listed(choices.slice(0, 20).map(cite), "or")}`;
  throw new Failure("value", `${refusal} ${cite(word)}`, hint);
}

export function atLeast(least: number, value: Integer, name: string): number {
  if (value < least) throw new Failure("value", `Option ${cite(name)} must be at least ${least}, not ${value}`);
  return Number(value);
}
