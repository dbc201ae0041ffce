/** What compiled code reaches by name, beyond functions: agents, tools and secrets. */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { admit } from "../bridge/perform.ts";
import { OPERATOR, principalOf } from "../bridge/principal.ts";
import { readSecret } from "../bridge/secrets.ts";
import type { RunContext } from "../eval/context.ts";
import type { AgentDefinition, Definitions } from "../eval/definitions.ts";
import type { Externals } from "../eval/linker.ts";
import type { Spawn } from "../eval/spawned.ts";
import type { Table } from "../eval/table.ts";
import { onDemand, type Task } from "../eval/tasks/task.ts";
import type { Value } from "../eval/values.ts";
import { manifestFiles } from "../project/project.ts";
import { argumentsFor, callAgent, callAs, messageFrom, requireAvailable } from "./agents.ts";
import type { Arguments } from "./input.ts";
import { runOf } from "./run.ts";
import type { RunStarter } from "./spec.ts";

interface Registry extends RunStarter {
  readonly definitions: Definitions;
  spawned: Table<Spawn>;
}

export function externalsOf(runtime: Registry): Externals {
  const { bridge } = runtime;
  const messaging = onDemand(() =>
    Promise.all([import("../bridge/policy/message.ts"), import("../bridge/journal/audited.ts")])
  );
  const neighbours = onDemand(() => import("../project/agent_files.ts"));
  const tools = onDemand(() => import("../builtins/governed/tool_call.ts"));

  /** The operator may run any agent, and an agent itself. For one agent to call another is a message. */
  function* callByName(cx: RunContext, agent: AgentDefinition, given: Arguments): Task {
    if (!cx.agent || cx.agent.handle === agent.handle) return yield* callAgent(runtime, cx, agent, given);
    const [{ messageEffect }, { delivered }] = yield* messaging();
    const { name } = agent.handle;
    const deliver = () => delivered(bridge, cx, "message", name, () => callAgent(runtime, cx, agent, given));
    const effect = messageEffect(bridge, cx, name, principalOf(agent), messageFrom(cx, agent, given), deliver);
    return yield* (yield* admit(bridge, cx, effect)).run(cx);
  }

  return {
    secret: (cx, reference) => readSecret(bridge, cx, reference),

    *send(caller, task): Task<void> {
      const { outbox } = runOf(caller);
      yield* outbox.acquire(caller.fiber);
      runtime.start({ origin: { kind: "message", caller }, task }).onEnd(() => outbox.release());
    },

    impersonate(cx, agent, callee, args): Task {
      requireAvailable(agent);
      return callAs(runtime, cx, agent, callee, { args });
    },

    deliver(cx, agent, message): Task {
      requireAvailable(agent);
      return callAgent(runtime, cx, agent, argumentsFor(agent, cx.definitions, message, "message"));
    },

    spawn(cx, agent): void {
      const { name, owner } = agent;
      // Policies match on names, so taking one would be taking its permits.
      const taken = (holder: string) =>
        new Failure("policy", `Policy violation: cannot spawn ${cite(name)}: that is the name of ${holder}`);
      if (name === OPERATOR.name) throw taken("the operator");
      if (cx.definitions.agents.get(name) || runtime.definitions.agents.get(name)) throw taken("a declared agent");
      const holders = [cx.spawned.get(name), runtime.spawned.get(name)?.agent];
      if (holders.some((holder) => holder && holder.owner !== owner)) {
        throw taken("an agent that another caller spawned");
      }
      const spawn = { agent, run: cx.run.id };
      cx.spawned.add(spawn);
      runtime.spawned = runtime.spawned.with(new Map([[name, spawn]]));
    },

    *call(cx, name, args, names): Task<Value | undefined> {
      const agent = cx.definitions.agents.get(name);
      if (agent) return yield* callByName(cx, agent, { args, names });
      // A misspelt name should not cost the loading of all that tools need.
      const hasTools = manifestFiles(bridge.project).length > 0;
      const result = hasTools ? yield* (yield* tools()).callAsFunction(bridge, cx, name, args, names) : undefined;
      if (result !== undefined) return result;
      const home = bridge.current((yield* neighbours()).agentDocuments).find((file) => file.declares(name));
      if (!home || home.globals.variables.has(name)) return undefined;
      const hint = `${home.source.name} declares it. In the REPL, use :load ${bridge.project.config.agentFolder}`;
      throw new Failure("undefined", `Unknown function ${cite(name)}`, hint);
    },
  };
}
