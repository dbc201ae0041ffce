/**
 * The builtins for models, teams, tools, HTTP, state and their mocks. The work is done in `governed/`, which loads on first
 * use.
 */

import type { Bridge } from "../bridge/bridge.ts";
import type { Implementation, Implementations, Outcome } from "../eval/callables.ts";
import type { RunContext } from "../eval/context.ts";
import { onDemand, settled } from "../eval/tasks/task.ts";

type Governed = (bridge: Bridge, cx: RunContext, ...args: never[]) => Outcome;

export function governed(bridge: Bridge): Implementations {
  function from<Name extends string>(
    load: () => Promise<Record<NoInfer<Name>, Governed>>,
    names: Record<string, Name>,
  ): Implementations {
    const module = onDemand(load);
    const lazy = (name: Name): Implementation =>
      function* (cx, ...args) {
        return yield* settled((yield* module())[name](bridge, cx, ...args));
      };
    return Object.fromEntries(Object.entries(names).map(([builtin, name]) => [builtin, lazy(name)]));
  }

  return {
    ...from(() => import("./governed/llm_call.ts"), { llm_call: "llmCall" }),
    ...from(() => import("./governed/reason.ts"), { reason: "reason" }),
    ...from(() => import("./governed/tool_call.ts"), { tool_call: "toolCall" }),
    ...from(() => import("./governed/http.ts"), { "http.get": "get", "http.post": "post" }),
    ...from(() => import("./governed/memory.ts"), { memory_write: "write", memory_search: "search" }),
    ...from(() => import("./governed/keeping/once.ts"), { once: "once" }),
    ...from(() => import("./governed/keeping/state.ts"), {
      "state.get": "get",
      "state.set": "set",
      "state.update": "update",
      "state.delete": "remove",
      "state.keys": "keys",
    }),
    ...from(() => import("./governed/mocks.ts"), {
      mock_llm: "mockModel",
      mock_tool: "mockTool",
      mock_event: "mockEvent",
      run_as: "runAs",
    }),
    ...from(() => import("./governed/spawn.ts"), { spawn_agent: "spawnAgent" }),
    ...from(() => import("./governed/messages.ts"), {
      ask: "ask",
      delegate: "delegate",
      send_to: "sendTo",
      parallel: "parallel",
      race: "race",
    }),
    webhook_event: (cx) => cx.run.ledger.event ?? null,
    ...from(() => import("./governed/patterns.ts"), {
      chain: "chain",
      debate: "debate",
      map_reduce: "mapReduce",
      director: "director",
    }),
  };
}
