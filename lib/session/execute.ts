/** Running a behavior as an agent. */

import type { Procedure } from "../analysis/bindings.ts";
import { Failure } from "../base/diagnostic.ts";
import { renderDiagnostic } from "../base/render.ts";
import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { bindArguments } from "../catalog/signature.ts";
import { settled, startCall } from "../eval/calls.ts";
import type { RunContext, Task } from "../eval/context.ts";
import type { AgentDefinition } from "../eval/definitions.ts";
import { asFailure } from "../eval/failures.ts";
import { show } from "../eval/show.ts";
import type { Value } from "../eval/values.ts";
import { asAgent } from "../runtime/agents.ts";
import { readInputs } from "../runtime/input.ts";
import { wrongState } from "../runtime/lifecycle.ts";
import type { Engine } from "./engine.ts";
import type { RunOptions } from "./result.ts";

/** How much of a background run's value is shown. */
const OUTCOME_BUDGET = 2000;

export interface Execution {
  readonly agent: AgentDefinition;
  readonly behavior: Procedure;
  readonly inputs: ReadonlyMap<string, Value>;
}

/** The agent's own functions and behaviors, and then the session's. */
export function availableTo({ functions }: AgentDefinition, engine: Engine): Map<string, Procedure> {
  const shared = [...engine.definitions.functions.toMap()].map(([name, { procedure }]) => [name, procedure] as const);
  return new Map([...shared, ...functions]);
}

/** Refuses whatever can be refused before anything runs. */
export async function prepare(engine: Engine, id: string, name: string, text: string): Promise<Execution> {
  const agent = engine.findAgent(id);
  const { handle } = agent;
  if (handle.state !== "Running") throw wrongState(`execute ${cite(name)} as agent ${cite(handle.name)}`, handle);
  const behavior = agent.functions.get(name) ?? engine.definitions.functions.get(name)?.procedure;
  if (!behavior) {
    const hint = suggest(name, availableTo(agent, engine).keys()) ??
      (agent.hasBody
        ? `To run its body, call ${handle.name}(...)`
        : "Declare it with: behavior Name { steps { ... } }");
    throw new Failure("undefined", `Behavior ${cite(name)} not found`, hint);
  }
  const inputs = await readInputs(text, behavior, engine.definitions);
  bindArguments(engine.linker().routine(behavior).signature, [...inputs.values()], [...inputs.keys()]);
  return { agent, behavior, inputs };
}

export function execute(engine: Engine, execution: Execution, options: RunOptions): Promise<Value> {
  const cx = engine.invocation(options);
  return cx.run(call(engine, cx, execution));
}

/** The outcome goes to the traces and to stderr. */
export function executeInBackground(engine: Engine, execution: Execution, { handler, strand = "0" }: RunOptions): void {
  const { agent, behavior: { name } } = execution;
  engine.lifecycle.launch(agent.handle, async (signal) => {
    const cx = engine.invocation({ signal, cooperative: true, handler, strand: `${strand}&1` });
    let notice: string;
    try {
      const shown = show(engine.bridge.maskValue(await cx.run(call(engine, cx, execution)), cx), cx, {
        budget: OUTCOME_BUDGET,
      });
      engine.monitor.trace({ event: "BackgroundResult", agentId: agent.handle.id, detail: `${name}: ${shown}` });
      notice = `finished: ${shown}`;
    } catch (thrown) {
      const failure = asFailure(thrown);
      notice = failure.code === "cancelled" ? `ended. ${failure.message}` : `failed.\n${renderDiagnostic(failure)}`;
    }
    // A short run would otherwise be reported before the command that started it.
    await engine.machine.nextTurn();
    engine.bridge.print(`[${agent.handle.name}] ${name} ${notice}`);
  });
}

function call(engine: Engine, operator: RunContext, { agent, behavior, inputs }: Execution): Task {
  return asAgent(engine, operator, agent, {}, (cx) => {
    const start = () =>
      settled(startCall(cx, 1, cx.linker.closure(behavior), [...inputs.values()], [...inputs.keys()]));
    // A behavior counts its own runs.
    return behavior.kind === "behavior" ? start() : cx.execution(behavior.name, start);
  });
}
