import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition, Definitions } from "../../eval/definitions.ts";
import { throwIfErrorValue } from "../../eval/failures.ts";
import defer * as json from "../../eval/json_read.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { type Config, UNTRUSTED } from "../../project/config.ts";
import { argumentsFor, callAgent } from "../agents.ts";
import type { RunStarter } from "../spec.ts";

/** What an agent learns of a delivery. */
export interface Content {
  /** The payload, as JSON. */
  readonly input: string;
  readonly event?: string;
}

/** No further delivery is taken into memory while those there are this long together. As values, they are much larger. */
export function roomForPayloads({ limits }: Config): number {
  return limits.memory.amount / 32;
}

export function agentNamed({ agents }: Definitions, name: string): AgentDefinition {
  const agent = agents.get(name);
  if (!agent) throw new Failure("agent", `Agent ${cite(name)} not found`);
  return agent;
}

/** The task of a delivery that has been accepted. */
export function* runDelivery(
  runtime: RunStarter,
  cx: RunContext,
  agent: AgentDefinition,
  { input, event }: Content,
): Task {
  cx.run.ledger.see([UNTRUSTED]);
  cx.run.ledger.event = event;
  const given = argumentsFor(agent, cx.definitions, json.readForeignJson(input), "message");
  const value = yield* callAgent(runtime, cx, agent, given, true);
  throwIfErrorValue(value, cx);
  return value;
}
