import { Failure } from "../../base/diagnostic.ts";
import { identify } from "../../bridge/ambient.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { callerOf } from "../../bridge/principal.ts";
import type { RunContext } from "../../eval/context.ts";
import { SpawnHandle } from "../../eval/spawned.ts";
import type { Value } from "../../eval/values.ts";
import { oneOf } from "../options.ts";
import { readFields } from "./fields.ts";

export function spawnAgent(_bridge: Bridge, cx: RunContext, ...args: (Value | undefined)[]): Value {
  const { name, system, tools = [], response_format = "text" } = readFields("spawn_agent", args, ["name", "system"]);
  if (cx.isGuard) throw new Failure("policy", "A guard may not call spawn_agent()");
  if (name.trim() === "") throw new Failure("value", "An agent's name cannot be empty");
  if (!tools.every((tool) => typeof tool === "string")) {
    throw new Failure("type", "An agent's tools are a list of names");
  }
  const json = oneOf(response_format, ["text", "json", "json_object"], 'Option "response_format" cannot be') !== "text";

  const agent = { id: identify(cx, name).id, name, owner: callerOf(cx).id, system, tools: [...tools], json };
  cx.linker.externals.spawn(cx, agent);
  cx.emit({ type: "AgentSpawned", detail: name });
  return SpawnHandle.for(agent);
}
