/** What compiled code reaches by name, beyond functions: agents, tools and secrets. */

import { resolve } from "node:path";
import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { principalOf } from "../bridge/principal.ts";
import { readSecret } from "../bridge/secrets.ts";
import { type ArgumentNames, settled, startCall } from "../eval/calls.ts";
import { onDemand, type RunContext, type Task } from "../eval/context.ts";
import type { AgentDefinition } from "../eval/definitions.ts";
import type { Externals } from "../eval/linker.ts";
import type { Value } from "../eval/values.ts";
import { manifestFiles } from "../project/project.ts";
import { entryAt } from "../project/reading.ts";
import type { Engine } from "../session/engine.ts";
import { asAgent, inputsFrom, messageFrom, requireAvailable, runAgent } from "./agents.ts";

export function externalsOf(engine: Engine): Externals {
  const { bridge } = engine;
  const messaging = onDemand(() =>
    Promise.all([import("../bridge/policy/message.ts"), import("../bridge/journal/audited.ts")])
  );
  const neighbours = onDemand(() => import("../project/agent_files.ts"));
  const tools = onDemand(() => import("../builtins/governed/tool_call.ts"));

  /** The operator may run any agent, and an agent itself. For one agent to call another is a message. */
  function* callAgent(cx: RunContext, agent: AgentDefinition, args: Value[], names?: ArgumentNames): Task {
    const { depth } = cx;
    const run = (cx: RunContext) => {
      cx.depth = depth;
      return runAgent(engine, cx, agent, { args, names });
    };
    if (!cx.agent || cx.agent.handle === agent.handle) return yield* run(cx);
    const [{ messageEffect }, { delivered }] = yield* messaging();
    const { name } = agent.handle;
    const effect = messageEffect(
      bridge,
      cx,
      name,
      principalOf(agent),
      messageFrom(cx, agent, { args, names }),
      (cx) => delivered(bridge, cx, "message", name, () => run(cx)),
    );
    return yield* (yield* bridge.admit(cx, effect)).run(cx);
  }

  return {
    secret: (reference) => readSecret(bridge, reference),
    impersonate(cx, agent, callee, args): Task {
      const { depth } = cx;
      requireAvailable(agent);
      return asAgent(engine, cx, agent, {}, (cx) => settled(startCall(cx, depth + 1, callee, args)));
    },
    deliver(cx, agent, message): Task {
      requireAvailable(agent);
      return runAgent(engine, cx, agent, inputsFrom(agent, message));
    },

    *call(cx, name, args, names): Task<Value | undefined> {
      const agent = cx.definitions.agents.get(name);
      if (agent) return yield* callAgent(cx, agent, args, names);
      const { root, config } = bridge.project;
      // A misspelt name should not cost the loading of all that tools need.
      const hasTools = manifestFiles(bridge.project).length > 0;
      const result = hasTools ? yield* (yield* tools()).callAsFunction(bridge, cx, name, args, names) : undefined;
      if (result !== undefined || !entryAt(resolve(root, config.agentFolder))) return result;
      const home = bridge.current((yield* neighbours()).agentDocuments).find((file) => file.declares(name));
      if (!home || home.globals.variables.has(name)) return undefined;
      const hint = `${home.source.name} declares it. In the REPL, use :load ${config.agentFolder}`;
      throw new Failure("undefined", `Unknown function ${cite(name)}`, hint);
    },
  };
}
