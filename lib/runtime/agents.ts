/** Running code as an agent: with its identity, its safeguards and its preconditions, on copies of what it is given. */

import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { bindArguments } from "../catalog/signature.ts";
import { type ArgumentNames, settled, startCall } from "../eval/calls.ts";
import { within } from "../eval/concurrency.ts";
import { type RunContext, type Task, wait } from "../eval/context.ts";
import { deepCopy } from "../eval/copy.ts";
import type { AgentDefinition } from "../eval/definitions.ts";
import { Thrown } from "../eval/failures.ts";
import { textOrJson } from "../eval/json_write.ts";
import { ScriptMap } from "../eval/map.ts";
import { Callable, type Value } from "../eval/values.ts";
import type { Engine } from "../session/engine.ts";
import { wrongState } from "./lifecycle.ts";

export interface Inputs {
  readonly args: readonly Value[];
  readonly names?: ArgumentNames;
}

interface Manner {
  /** By name, for guards. */
  readonly inputs?: ReadonlyMap<string, Value>;
  /** Done as the agent, before its preconditions are checked. */
  readonly prepare?: (cx: RunContext) => Task<void>;
  /** If not, the run was accepted earlier, and goes on whatever the agent's state is now. */
  readonly pausable?: boolean;
}

export function* asAgent(
  engine: Engine,
  caller: RunContext,
  agent: AgentDefinition,
  { inputs, prepare, pausable = true }: Manner,
  work: (cx: RunContext) => Task,
): Task {
  const cx = caller.as(agent, inputs, pausable ? () => engine.lifecycle.hold(agent.handle) : undefined);
  const value = yield* within(cx, agent.safeguards.timeout ?? Infinity, function* (branch) {
    if (prepare) yield* prepare(branch);
    yield* engine.bridge.checkRules(branch);
    return yield* work(branch);
  });
  if (value === undefined) throw cx.timedOut();
  return value;
}

export function requireAvailable({ handle }: AgentDefinition): void {
  if (handle.state !== "Created" && handle.state !== "Running") {
    throw wrongState(`call agent ${cite(handle.name)}`, handle);
  }
}

/** A message or a delivery is the only argument or, for an agent with several, a map of them by name. */
export function inputsFrom({ node: { parameters }, hasBody }: AgentDefinition, message: Value): Inputs {
  if (parameters.length === 0) return { args: hasBody ? [] : [message] };
  if (parameters.length === 1 || !(message instanceof ScriptMap)) return { args: [message] };
  const names = parameters.map(({ name }) => name.text).filter((name) => message.has(name));
  return names.length === 0 ? { args: [message] } : { args: names.map((name) => message.get(name)!), names };
}

/** Runs an agent's body or, if it has none, the reasoning loop. */
export function* runAgent(
  engine: Engine,
  caller: RunContext,
  agent: AgentDefinition,
  given: Inputs,
  manner: Manner = {},
): Task {
  if (manner.pausable !== false) requireAvailable(agent);
  const { depth } = caller;
  const { name } = agent.handle;
  let { names } = given;
  let args = deepCopy([...given.args], caller) as Value[];
  if (caller.agent) refuseFunctions(args, `to agent ${cite(name)}`);
  const body = caller.linker.closure(agent.body);
  const inputs = new Map<string, Value>();

  function keepInputs(): void {
    const bound = bindArguments(body.signature, deepCopy(args, caller) as Value[], names);
    body.signature.parameters.forEach(({ name }, i) => bound[i] === undefined || inputs.set(name, bound[i]));
  }

  /** Defaults are evaluated once, so that the guards see what the body gets. */
  function* prepare(cx: RunContext): Task<void> {
    if (!agent.withDefaults) return;
    args = (yield* settled(startCall(cx, depth + 1, cx.linker.closure(agent.withDefaults), args, names))) as Value[];
    names = undefined;
    keepInputs();
  }

  function start(cx: RunContext): Task {
    if (agent.hasBody) return settled(startCall(cx, depth + 1, body, args, names));
    const task = inputs.size > 1 ? ScriptMap.from(inputs) : args.length > 1 ? args : args[0] ?? "Begin.";
    return reasonFor(engine, cx, agent, task);
  }

  if (agent.hasBody || agent.node.parameters.length > 0) keepInputs();
  const work = (cx: RunContext) => cx.execution(name, () => start(cx));
  try {
    const value = yield* asAgent(engine, caller, agent, { ...manner, inputs, prepare }, work);
    refuseFunctions(value, `from agent ${cite(name)}`);
    return deepCopy(value, caller);
  } catch (thrown) {
    if (thrown instanceof Thrown) refuseFunctions(thrown.value, `from agent ${cite(name)}`);
    throw thrown;
  }
}

/** What policy sees of a call: its only argument, or else a map of them by name. */
export function messageFrom({ linker }: RunContext, { body }: AgentDefinition, { args, names }: Inputs): Value {
  if (args.length < 2) return args[0] ?? null;
  if (body.parameters.length === 0) return [...args];
  const bound = bindArguments(linker.routine(body).signature, args, names);
  return ScriptMap.from(
    body.parameters.flatMap(({ name }, i) => bound[i] === undefined ? [] : [[name.text, bound[i]]]),
  );
}

function* reasonFor(
  { bridge }: Engine,
  cx: RunContext,
  { handle: { name }, details }: AgentDefinition,
  task: Value,
): Task {
  const { answerBy } = yield* wait(import("../builtins/governed/loop.ts"));
  const system = details.get("description") ?? `You are the agent ${name}.`;
  return yield* answerBy(bridge, cx, name, {
    purpose: { operation: "reason" },
    system,
    user: textOrJson(task, cx),
  });
}

/** A function would run with the rights of whoever calls it, and `x.f()` calls one in a field unasked. */
function refuseFunctions(root: Value, way: string): void {
  const reached = new Set([root]);
  for (const value of reached) {
    if (value instanceof Callable) throw new Failure("type", `A function cannot be passed ${way}`);
    for (const item of Array.isArray(value) ? value : value instanceof ScriptMap ? value.slots : []) {
      if (typeof item === "object") reached.add(item);
    }
  }
}
