import { ScriptMap } from "../eval/map.ts";
import type { Meter } from "../eval/meter.ts";
import type { Value } from "../eval/values.ts";

/** A copy in which every text is masked. What is shared or circular stays so. */
export function maskedValue(
  value: Value,
  mask: (text: string) => string,
  cx: Meter,
  copies: Map<object, Value> = new Map(),
): Value {
  cx.charge(1);
  if (typeof value === "string") return mask(value);
  if (!Array.isArray(value) && !(value instanceof ScriptMap)) return value;
  if (copies.has(value)) return copies.get(value)!;
  const copy = Array.isArray(value) ? [] as Value[] : ScriptMap.from();
  copies.set(value, copy);
  for (const [key, item] of Array.isArray(value) ? value.entries() : value) {
    if (Array.isArray(copy)) copy.push(maskedValue(item, mask, cx, copies));
    else copy.set(mask(key as string), maskedValue(item, mask, cx, copies));
  }
  return copy;
}
