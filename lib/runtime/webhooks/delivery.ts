import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition, Definitions } from "../../eval/definitions.ts";
import { throwIfErrorValue } from "../../eval/failures.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { UNTRUSTED } from "../../project/config.ts";
import { argumentsFor, callAgent } from "../agents.ts";
import type { RunStarter } from "../spec.ts";

export function agentNamed({ agents }: Definitions, name: string): AgentDefinition {
  const agent = agents.get(name);
  if (!agent) throw new Failure("agent", `Agent ${cite(name)} not found`);
  return agent;
}

/** The task of a delivery that has been accepted. */
export function* runDelivery(runtime: RunStarter, cx: RunContext, agent: AgentDefinition, payload: Value): Task {
  cx.run.ledger.see([UNTRUSTED]);
  const value = yield* callAgent(runtime, cx, agent, argumentsFor(agent, cx.definitions, payload, "message"), true);
  throwIfErrorValue(value, cx);
  return value;
}
