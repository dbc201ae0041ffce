/**
 * A snapshot's values, read back. Every object is made empty first and filled afterwards, since they may form cycles.
 */

import { needsCell, type Procedure } from "../../analysis/bindings.ts";
import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import { UNITS } from "../../base/units.ts";
import { dateTime } from "../../eval/arithmetic.ts";
import { Closure } from "../../eval/callables.ts";
import { Cell } from "../../eval/definitions.ts";
import type { Linker } from "../../eval/linker.ts";
import { ScriptMap, Shape } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { float, integer } from "../../eval/numbers.ts";
import { type SpawnedAgent, SpawnHandle } from "../../eval/spawned.ts";
import type { AgentHandle, Value } from "../../eval/values.ts";
import { damaged, type HeapEntry, type SavedSession, type Slot } from "./format.ts";

/** What values can refer to, outside the heap. */
interface Referents {
  readonly agents: readonly AgentHandle[];
  readonly linker: Linker;
  procedure(source: number, body: number): Procedure | undefined;
}

export function found<T>(item: T | undefined, what: string): T {
  if (item === undefined) throw damaged(`${what} is missing`);
  return item;
}

export class Heap {
  readonly #shapes: readonly Shape[];
  readonly #objects: readonly (Value | Cell)[];
  readonly #spawned: ReadonlyMap<unknown, SpawnedAgent>;

  constructor({ keys, heap, spawned }: SavedSession, readonly meter: Meter, readonly referents: Referents) {
    this.#spawned = new Map(spawned.map((agent) => [agent.id, agent]));
    this.#shapes = keys.map((names) => Shape.of(new Set(names)));
    this.#objects = checked(() => heap.map((entry) => this.#make(entry)));
    checked(() => heap.forEach((entry, i) => this.#fill(this.#objects[i], entry)));
  }

  /** Undefined if it is unset. */
  variable(slot: Slot): Value | undefined {
    return Array.isArray(slot) && slot[0] === "unset" ? undefined : checked(() => this.#value(slot));
  }

  #make(entry: HeapEntry): Value | Cell {
    const { agents, linker, procedure } = this.referents;
    this.meter.charge(4);
    // The parsed arrays are filled in place, which saves a copy of everything.
    if ("list" in entry) return entry.list as Value[];
    if ("keys" in entry) {
      const map = new ScriptMap(found(this.#shapes[entry.keys], "a list of keys"), entry.values as Value[]);
      const agent = this.#spawned.get(map.get("agent_id"));
      return agent ? new SpawnHandle(agent, map) : map;
    }
    if ("cell" in entry) return new Cell(undefined);
    if ("agent" in entry) return found(agents[entry.agent], "an agent");
    return new Closure(linker.routine(found(procedure(entry.source, entry.body), "a function")), []);
  }

  #fill(object: Value | Cell, entry: HeapEntry): void {
    if ("list" in entry) this.#fillSlots(entry.list);
    else if ("keys" in entry) {
      if (entry.values.length !== (object as ScriptMap).size) throw damaged("a map has the wrong number of values");
      this.#fillSlots(entry.values);
    } else if ("cell" in entry) (object as Cell).value = this.variable(entry.cell);
    else if ("captures" in entry) {
      const { routine, captures } = object as Closure;
      const saved = new Map(entry.captures);
      for (const binding of routine.procedure.captures) {
        const slot = found(saved.get(binding.name.start), "a captured variable");
        captures.push(needsCell(binding) ? this.#cell(slot) : this.variable(slot));
      }
    }
  }

  #fillSlots(slots: (Slot | Value)[]): void {
    this.meter.charge(slots.length);
    slots.forEach((slot, i) => slots[i] = this.#value(slot as Slot));
  }

  #cell(slot: Slot): Cell {
    const object = this.#objects[(slot as [number])[0]];
    return found(object instanceof Cell ? object : undefined, "a shared variable");
  }

  #value(slot: Slot): Value {
    if (slot === null || typeof slot === "string" || typeof slot === "boolean") return slot;
    if (typeof slot === "number") return found(Number.isSafeInteger(slot) ? slot : undefined, "a number");
    switch (slot[0]) {
      case "integer":
        return integer(BigInt(slot[1]));
      case "number":
        return float(Number(slot[1]));
      case "datetime":
        return dateTime(Number(slot[1]));
      case "quantity":
        return new Quantity(BigInt(slot[1]), found(UNITS.get(slot[2]), "a unit"));
      case "builtin":
        return found(this.referents.linker.natives.get(slot[1]), "a builtin");
      default: {
        const object = typeof slot[0] === "number" ? this.#objects[slot[0]] : undefined;
        return found(object instanceof Cell ? undefined : object, "a value");
      }
    }
  }
}

/** The heap has no schema, so an entry of the wrong form shows as JavaScript's own error. */
function checked<T>(read: () => T): T {
  try {
    return read();
  } catch (thrown) {
    throw thrown instanceof Failure ? thrown : damaged("a value is malformed");
  }
}
