/** Which agent a name or a handle means. A handle never comes to mean another than the one that it was made for. */

import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import type { ScriptMap } from "../../eval/map.ts";
import { type SpawnedAgent, SpawnHandle } from "../../eval/spawned.ts";
import { AgentHandle } from "../../eval/values.ts";

/** A name, an agent, or what `spawn_agent` returned. */
export type Address = string | AgentHandle | ScriptMap;

export function recipientAt(cx: RunContext, address: Address): AgentDefinition | SpawnedAgent {
  if (address instanceof AgentHandle) return declaredAs(cx, address);
  const [name, id] = typeof address === "string" ? [address] : [address.get("name"), address.get("agent_id")];
  if (typeof name !== "string") {
    throw new Failure("type", "A recipient is a name, an agent, or what spawn_agent() returned");
  }
  const { agents } = cx.definitions;
  const held = address instanceof SpawnHandle && address.agent.name === name ? address.agent : undefined;
  // Policies match on names, so a spawned agent cannot answer under one that a declared agent has since taken.
  const found = agents.get(name) ?? held ?? spawnedAs(cx, name);
  if (!found) {
    const hint = suggest(name, [...cx.spawned.visible.names(), ...agents.names()]) ??
      "Declare it, or make it with spawn_agent(name, system)";
    throw new Failure("agent", `Unknown agent: ${name}`, hint);
  }
  if (id !== undefined && id !== ("handle" in found ? found.handle : found).id) throw gone(name);
  return found;
}

/** An earlier run may have spawned it, in a process that is gone by the time that this one is resumed. */
function spawnedAs(cx: RunContext, name: string): SpawnedAgent | undefined {
  const find = () => cx.spawned.get(name);
  return cx.run.isStored ? cx.step({ effect: "spawned" }, find) ?? undefined : find();
}

export function declaredAs({ definitions }: RunContext, { id, name }: AgentHandle): AgentDefinition {
  const agent = definitions.agents.get(name);
  if (agent?.handle.id !== id) throw gone(name);
  return agent;
}

function gone(name: string): Failure {
  const hint = "To reach the agent that has the name now, give the name";
  return new Failure("agent", `The agent ${cite(name)} that this handle was made for is gone`, hint);
}
