import type { Procedure } from "../analysis/bindings.ts";
import { Closure } from "./callables.ts";
import { Cell } from "./definitions.ts";
import { ScriptMap } from "./map.ts";
import type { Meter } from "./meter.ts";
import type { Value } from "./values.ts";

type Copyable = Value | Cell | undefined;

/**
 * A copy that shares nothing mutable with the original, not even through a closure. What was shared within it is shared
 * within the copy, across calls too if they pass the same `copies`. `onCode` hears of each function in it.
 */
export function deepCopy(
  root: Value,
  cx: Meter,
  copies: Map<object, Copyable> = new Map(),
  onCode?: (procedure: Procedure) => void,
): Value {
  function remember<T extends Copyable>(original: object, made: T): T {
    copies.set(original, made);
    return made;
  }

  function fill<T extends Copyable>(slots: T[]): void {
    cx.charge(slots.length + 1);
    for (let i = 0; i < slots.length; i++) slots[i] = copy(slots[i]) as T;
  }

  function copy(value: Copyable): Copyable {
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    if (value instanceof Closure) onCode?.(value.routine.procedure);
    if (Array.isArray(value)) fill(remember(value, value.slice()));
    else if (value instanceof ScriptMap) fill(remember(value, value.withValues(value.values())).slots);
    else if (value instanceof Cell) remember(value, new Cell(undefined)).value = copy(value.value) as Value;
    else if (value instanceof Closure && value.captures.length > 0) {
      fill(remember(value, new Closure(value.routine, value.captures.slice())).captures);
    } else return value;
    return copies.get(value);
  }

  return copy(root) as Value;
}
