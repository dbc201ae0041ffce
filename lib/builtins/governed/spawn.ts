import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { callerOf, OPERATOR } from "../../bridge/principal.ts";
import type { RunContext } from "../../eval/context.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Value } from "../../eval/values.ts";
import { oneOf } from "../options.ts";
import { readFields } from "./fields.ts";

export function spawnAgent(bridge: Bridge, cx: RunContext, ...args: (Value | undefined)[]): Value {
  const { name, system, tools = [], response_format = "text" } = readFields(bridge, "spawn_agent", args, {
    name: ["string"],
    system: ["string"],
    tools: ["list"],
    response_format: ["string"],
  }, ["name", "system"]);
  if (cx.isGuard) throw new Failure("policy", "A guard may not call spawn_agent()");
  if (name.trim() === "") throw new Failure("value", "An agent's name cannot be empty");
  if (!tools.every((tool) => typeof tool === "string")) {
    throw new Failure("type", "An agent's tools are a list of names");
  }
  const json = oneOf(response_format, ["text", "json", "json_object"], 'Option "response_format" cannot be') !== "text";

  const owner = callerOf(cx).id;
  // Policies match on names, so taking one would be taking its permits.
  const taken = (holder: string) =>
    new Failure("policy", `Policy violation: cannot spawn ${cite(name)}: that is the name of ${holder}`);
  if (name === OPERATOR.name) throw taken("the operator");
  if (cx.definitions.agents.get(name) || bridge.isDeclared(name)) throw taken("a declared agent");
  if ((bridge.spawned.get(name)?.owner ?? owner) !== owner) throw taken("an agent that another caller spawned");
  const { id } = bridge.identify(cx, name);
  bridge.spawned.set(name, { id, name, owner, system, tools: [...tools], json });
  bridge.tracer.trace({ event: "AgentSpawned", agentId: cx.agent?.handle.id, detail: name });
  return ScriptMap.of({ agent_id: id, name });
}
