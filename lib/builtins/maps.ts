import { Failure } from "../base/diagnostic.ts";
import { asKey, existingIndex } from "../eval/access.ts";
import type { Implementations } from "../eval/callables.ts";
import { removeAt } from "../eval/deque.ts";
import { ScriptMap } from "../eval/map.ts";
import { describe, type Integer, type Value } from "../eval/values.ts";

export const MAPS: Implementations = {
  keys: (_cx, of: ScriptMap) => of.keys(),
  values: (_cx, of: ScriptMap) => of.values(),
  entries: (_cx, of: ScriptMap) => [...of],
  has: (_cx, within: ScriptMap, key: string) => within.has(key),
  merge: (_cx, ...maps: ScriptMap[]) => ScriptMap.from(maps.values().flatMap((map) => map)),

  from_entries: (_cx, pairs: Value[]) =>
    ScriptMap.from(pairs.map((pair, i) => {
      if (Array.isArray(pair) && pair.length === 2) return [asKey(pair[0]), pair[1]];
      throw new Failure("type", `Item ${i} must be a list of a key and a value, but is ${describe(pair)}`);
    })),

  remove(cx, from: Value[] | ScriptMap, key: string | Integer): Value {
    if (from instanceof ScriptMap) return from.delete(asKey(key)) ?? null;
    return removeAt(from, existingIndex(from, key, cx), cx);
  },
};
