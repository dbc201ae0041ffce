import { ScriptMap, type Shape } from "../eval/map.ts";
import type { Meter } from "../eval/meter.ts";
import type { Value } from "../eval/values.ts";
import type { KnownSecrets } from "./known_secrets.ts";

/** The value itself if it holds no secret, and otherwise a masked copy. What is shared or circular stays so. */
export function maskedValue(value: Value, secrets: KnownSecrets, meter: Meter): Value {
  if (secrets.all.length === 0) return value;
  const reached = new Set([value]);
  let holdsOne = false;
  const reach = (item: Value) => {
    meter.charge(1);
    if (typeof item === "string") holdsOne ||= secrets.mask(item) !== item;
    else if (Array.isArray(item) || item instanceof ScriptMap) reached.add(item);
  };
  reach(value);
  // Rows share their keys.
  let lastShape: Shape | undefined;
  for (const each of reached) {
    if (Array.isArray(each)) each.forEach(reach);
    else if (each instanceof ScriptMap) {
      if (each.shape !== lastShape) each.keys().forEach(reach);
      lastShape = each.shape;
      each.values().forEach(reach);
    }
  }
  if (!holdsOne) return value;

  const copies = new Map<Value, Value>();
  for (const each of reached) {
    if (typeof each !== "string") copies.set(each, Array.isArray(each) ? [] : ScriptMap.from());
  }
  const masked = (item: Value) => typeof item === "string" ? secrets.mask(item) : copies.get(item) ?? item;
  for (const [original, copy] of copies) {
    if (Array.isArray(copy)) { for (const item of original as Value[]) copy.push(masked(item)); }
    else for (const [key, item] of original as ScriptMap) (copy as ScriptMap).set(secrets.mask(key), masked(item));
  }
  return masked(value);
}
