/** Work that a session does as the operator, as a run of its own. */

import { Failure } from "../base/diagnostic.ts";
import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { Closure } from "../eval/callables.ts";
import { startCall } from "../eval/calls.ts";
import type { RunContext } from "../eval/context.ts";
import type { Meter } from "../eval/meter.ts";
import { namesIn } from "../eval/namespaces.ts";
import { asFailure } from "../eval/tasks/faults.ts";
import { settled, type Task } from "../eval/tasks/task.ts";
import type { Value } from "../eval/values.ts";
import { hasMcpServers } from "../project/project.ts";
import { argumentsFor, callAgent } from "../runtime/agents.ts";
import { bindInput } from "../runtime/input.ts";
import type { Run } from "../runtime/run.ts";
import type { FromOutside } from "../runtime/spec.ts";
import { type Result, showResult } from "./result.ts";
import type { Workspace } from "./workspace.ts";

/** Of an agent or a function, by name. `input` gives its arguments. */
export interface HostCall {
  readonly name: string;
  readonly input?: Value;
  /** The keys of `input` are names, whatever the callee takes. */
  readonly byName?: true;
}

/** Gives a result the form that a front end needs. A value can be huge, so this too runs under the limits. */
export type Presenter<T> = (result: Result, meter: Meter) => T;

export type Job = (cx: RunContext) => Task<Result>;

export function callByName({ runtime }: Workspace, cx: RunContext, { name, input, byName }: HostCall): Task {
  const form = byName ? "names" : "arguments";
  const { definitions } = cx;
  const { agents } = definitions;
  const agent = agents.get(cx.linker.declaredName(name));
  if (agent) return callAgent(runtime, cx, agent, argumentsFor(agent, definitions, input, form));
  const callee = [cx.linker.variable(name)?.value, cx.linker.constant(name)].find((each) => each instanceof Closure);
  if (!callee) {
    const hint = suggest(name, [
      ...agents.names(),
      ...namesIn(definitions).filter((each) => cx.linker.declaredFunction(each)),
    ]);
    throw new Failure("undefined", `There is no agent or function ${cite(name)}`, hint);
  }
  const { args, names } = bindInput({ procedure: callee.routine.procedure, definitions }, input, form);
  return settled(startCall(cx, 1, callee, [...args], names));
}

/** `onOutput` hears what a recording keeps of it: all of a value, and of an error only the message. */
export function startJob<T>(
  workspace: Workspace,
  job: Job,
  present: Presenter<T>,
  origin: Partial<FromOutside>,
  onOutput?: (output: string) => void,
): Run<T> {
  const { runtime, bridge } = workspace;
  function* task(cx: RunContext): Task<T> {
    const meter = cx.aside();
    let result: Result;
    try {
      if (workspace.ended) throw new Failure("command", "The session has ended");
      cx.fiber.throwIfCancelled();
      bridge.refresh();
      const unmasked = yield* job(cx);
      result = { ...unmasked, value: bridge.maskValue(unmasked.value, meter) };
      onOutput?.(showResult(result, meter));
    } catch (thrown) {
      const failure = cx.fiber.withCutOffs(asFailure(thrown));
      onOutput?.(`Error: ${failure.message}`);
      throw failure;
    }
    return present(result, meter);
  }
  // A webhook must be heard while a script computes. So must a signal, if there may be a server to stop first.
  const mustListen = workspace.webhooks?.hooks.size ||
    (bridge.project.switches.foreground && hasMcpServers(bridge.project));
  const cooperative = origin.cooperative ?? (mustListen ? true : undefined);
  return runtime.start({ origin: { kind: "input", ...origin, cooperative }, task });
}
