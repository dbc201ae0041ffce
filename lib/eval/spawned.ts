/** The agents that `spawn_agent` makes, and which of them a name means to a task. */

import { ScriptMap } from "./map.ts";
import type { Table } from "./table.ts";
import type { Value } from "./values.ts";

/** A system prompt under a name. It has no authority of its own. */
export interface SpawnedAgent {
  readonly id: string;
  readonly name: string;
  /** The id of the caller that spawned it. */
  readonly owner: string;
  readonly system: string;
  readonly tools: readonly string[];
  readonly json: boolean;
}

/** To a script it is `{agent_id, name}`. It keeps its agent, whatever becomes of the name, and so do its copies. */
export class SpawnHandle extends ScriptMap {
  constructor(readonly agent: SpawnedAgent, { shape, slots }: ScriptMap) {
    super(shape, slots);
  }

  static for(agent: SpawnedAgent): SpawnHandle {
    return new SpawnHandle(agent, ScriptMap.of({ agent_id: agent.id, name: agent.name }));
  }

  override withValues(values: Value[]): ScriptMap {
    return new SpawnHandle(this.agent, super.withValues(values));
  }
}

export interface Spawn {
  readonly agent: SpawnedAgent;
  /** The id of the run that made it, unless it came from a snapshot. */
  readonly run?: string;
}

/** A task sees what its parent saw when it began, its own spawns, and those of its children that have ended. */
export class SpawnScope {
  #made?: Map<string, Spawn>;

  constructor(public visible: Table<Spawn>, readonly run: string, readonly parent?: SpawnScope) {}

  get(name: string): SpawnedAgent | undefined {
    return this.visible.get(name)?.agent;
  }

  add(spawn: Spawn): void {
    const { name } = spawn.agent;
    // An agent that was called must not replace what its caller spawned.
    if (spawn.run !== this.run && this.visible.get(name)?.run === this.run) return;
    this.visible = this.visible.with(new Map([[name, spawn]]));
    (this.#made ??= new Map()).set(name, spawn);
  }

  /** When its task ends. */
  handUp(): void {
    for (const spawn of this.#made?.values() ?? []) this.parent?.add(spawn);
  }
}
