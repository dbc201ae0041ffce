/** Running code as an agent: in a child run, with its safeguards and its preconditions, on copies of what it is given. */

import type { Procedure } from "../analysis/bindings.ts";
import { withoutInlineKeys } from "../analysis/inline_keys.ts";
import { isSourcePath } from "../analysis/modules.ts";
import { Failure } from "../base/diagnostic.ts";
import { Quantity } from "../base/quantity.ts";
import { encloses } from "../base/source.ts";
import { suggest } from "../base/suggest.ts";
import { cite, listed } from "../base/text.ts";
import type { Bridge } from "../bridge/bridge.ts";
import { checkRules } from "../bridge/policy/inline.ts";
import type { Assignment } from "../builtins/governed/loop/loop.ts";
import { bindArguments } from "../catalog/signature.ts";
import { Closure } from "../eval/callables.ts";
import { startCall } from "../eval/calls.ts";
import { within } from "../eval/concurrency.ts";
import type { RunContext } from "../eval/context.ts";
import { deepCopy } from "../eval/copy.ts";
import type { AgentDefinition, Definitions } from "../eval/definitions.ts";
import { Thrown } from "../eval/failures.ts";
import { Globals } from "../eval/globals.ts";
import { textOrJson } from "../eval/json_write.ts";
import { LiteralMaker } from "../eval/literals.ts";
import { ScriptMap } from "../eval/map.ts";
import { settled, type Task, wait } from "../eval/tasks/task.ts";
import { Callable, type Value } from "../eval/values.ts";
import { type Arguments, bindInput, type InputForm } from "./input.ts";
import { wrongState } from "./lifecycle.ts";
import type { RunStarter } from "./spec.ts";

/** What a model is told when its agent was given nothing. */
const BEGIN = "Begin.";

interface AgentCall {
  readonly agent: AgentDefinition;
  /** The functions that the run begins with. */
  readonly code: readonly Procedure[];
  /** By name, for guards. */
  readonly inputs?: ReadonlyMap<string, Value>;
  /** Done as the agent, before its preconditions are checked. */
  readonly prepare?: (cx: RunContext) => Task<void>;
  readonly work: (cx: RunContext) => Task;
  /** It was accepted earlier, and goes on whatever the agent's state is now. */
  readonly isAccepted?: boolean;
}

function* inChildRun(runtime: RunStarter, caller: RunContext, call: AgentCall): Task {
  const { agent, code, inputs, prepare, work, isAccepted } = call;
  const { handle: { name }, safeguards: { timeout } } = agent;
  if (caller.depth >= caller.maxDepth) throw caller.tooDeep();
  const globals = new Globals();
  globals.capture(code, caller.definitions, caller);

  function* governed(cx: RunContext): Task {
    if (prepare) yield* prepare(cx);
    yield* checkRules(runtime.bridge, cx);
    return yield* work(cx);
  }

  const timedOut = () =>
    new Failure("timeout", `Agent ${cite(name)} exceeded its timeout of ${Quantity.ofMilliseconds(timeout!)}`);
  const run = runtime.start({
    origin: { kind: "call", caller, agent, inputs, globals, isPausable: !isAccepted },
    *task(cx): Task {
      cx.fiber.throwIfCancelled();
      return yield* timeout === undefined ? governed(cx) : within(cx, timeout, timedOut, governed);
    },
  });
  return yield* run.joinFrom(caller);
}

export function requireAvailable({ handle }: AgentDefinition): void {
  if (handle.state !== "Created" && handle.state !== "Running") {
    throw wrongState(`call agent ${cite(handle.name)}`, handle);
  }
}

export function argumentsFor(
  { body, hasBody }: AgentDefinition,
  definitions: Definitions,
  input: Value | undefined,
  form: InputForm,
): Arguments {
  return bindInput({ procedure: body, definitions, takesAnything: !hasBody }, input, form);
}

/** Calls a behavior, or any function, with an agent's rights. */
export function callAs(
  runtime: RunStarter,
  caller: RunContext,
  agent: AgentDefinition,
  callee: Value,
  { args, names }: Arguments,
  countedAs?: string,
): Task {
  const { depth } = caller;
  const start = (cx: RunContext) => settled(startCall(cx, depth + 1, callee, [...args], names));
  return inChildRun(runtime, caller, {
    agent,
    code: callee instanceof Closure ? [callee.routine.procedure] : [],
    work: (cx) => countedAs === undefined ? start(cx) : cx.execution(countedAs, () => start(cx)),
  });
}

/** Runs an agent's body or, if it has none, the reasoning loop. */
export function* callAgent(
  runtime: RunStarter,
  caller: RunContext,
  agent: AgentDefinition,
  given: Arguments,
  isAccepted = false,
): Task {
  if (!isAccepted) requireAvailable(agent);
  const { depth } = caller;
  const { name } = agent.handle;
  const code = [agent.body];
  let { names } = given;
  let args = deepCopy([...given.args], caller, undefined, (procedure) => code.push(procedure)) as Value[];
  if (caller.agent) refuseFunctions(args, `to agent ${cite(name)}`);
  const { signature } = caller.linker.routine(agent.body);
  const inputs = new Map<string, Value>();

  function keepInputs(cx: RunContext): void {
    // Guards need copies that the body cannot change.
    const kept = agent.policies.length > 0 ? deepCopy(args, cx) as Value[] : args;
    const bound = bindArguments(signature, kept, names);
    signature.parameters.forEach(({ name }, i) => bound[i] === undefined || inputs.set(name, bound[i]));
  }

  /** Defaults are evaluated once, so that the guards see what the body gets. */
  function* prepare(cx: RunContext): Task<void> {
    if (!agent.withDefaults) return;
    args = (yield* settled(startCall(cx, depth + 1, cx.linker.closure(agent.withDefaults), args, names))) as Value[];
    names = undefined;
    keepInputs(cx);
  }

  function start(cx: RunContext): Task {
    if (agent.hasBody) return settled(startCall(cx, depth + 1, cx.linker.closure(agent.body), args, names));
    const task = inputs.size > 1 ? ScriptMap.from(inputs) : args.length > 1 ? args : args[0] ?? BEGIN;
    const system = agent.details.get("description") ?? `You are the agent ${name}.`;
    return reasonFor(runtime.bridge, cx, name, { purpose: { operation: "reason" }, system }, task);
  }

  if (agent.hasBody || agent.node.parameters.length > 0) keepInputs(caller);
  const work = (cx: RunContext) => cx.execution(name, () => start(cx));
  try {
    const value = yield* inChildRun(runtime, caller, { agent, code, inputs, prepare, work, isAccepted });
    refuseFunctions(value, `from agent ${cite(name)}`);
    return deepCopy(value, caller);
  } catch (thrown) {
    if (thrown instanceof Thrown) refuseFunctions(thrown.value, `from agent ${cite(name)}`);
    if (thrown instanceof Failure) pointToPrompt(thrown, agent);
    throw thrown;
  }
}

/** Symbiont executes no body, so its agents' bodies call whatever their authors thought would read well. */
function pointToPrompt(failure: Failure, { source, node }: AgentDefinition): void {
  const { message, hint, location } = failure;
  const isInBody = location?.source === source && encloses(node, location.span);
  if (!isInBody || !isSourcePath(source.name) || hint?.includes("--as-prompt")) return;
  if (!message.startsWith("Unknown function") && (failure.code !== "undefined" || hint)) return;
  const pointer = "If this body is meant for a model to read, as in Symbiont, run it with --as-prompt";
  failure.hint = hint ? `${hint}\n${pointer}` : pointer;
}

/** As Symbiont runs an agent: nothing of its body is executed, and a model is given its source to follow. */
export function promptAgent(runtime: RunStarter, caller: RunContext, agent: AgentDefinition, input?: Value): Task {
  requireAvailable(agent);
  const { handle: { name }, source } = agent;
  const system = `You are the agent ${name}, which the source below declares. Its body is not executed: it says what ` +
    "you are to do with the user's input. Do that, within its policies, and answer with the result. The only " +
    `functions that you can call are the tools that you are given.\n\n${withoutInlineKeys(source.text)}`;
  const purpose = { operation: "reason", isBody: true } as const;
  return inChildRun(runtime, caller, {
    agent,
    code: [],
    inputs: inputsForGuards(agent, caller.definitions, input),
    work: (cx) => cx.execution(name, () => reasonFor(runtime.bridge, cx, name, { purpose, system }, input ?? BEGIN)),
  });
}

/** The input need not fit the parameters. A guard that reads one that has no value cannot be evaluated, and denies. */
function inputsForGuards(agent: AgentDefinition, definitions: Definitions, input?: Value): Map<string, Value> {
  const { parameters } = agent.node;
  const isNamed = input instanceof ScriptMap && parameters.some(({ name }) => input.has(name.text));
  const { args, names } = argumentsFor(agent, definitions, input, isNamed ? "names" : "message");
  const literals = new LiteralMaker();
  return new Map(parameters.flatMap(({ name: { text }, fallback }, i) => {
    const given = args[names ? names.indexOf(text) : i];
    const value = given === undefined ? fallback && literals.make(fallback) : given;
    return value === undefined ? [] : [[text, value]];
  }));
}

/** By name, UUID or the start of one. */
export function findAgent({ agents }: Definitions, id: string): AgentDefinition {
  const named = agents.get(id);
  if (named) return named;
  const found = [...agents.toMap().values()].filter(({ handle }) => handle.id.startsWith(id.toLowerCase()));
  if (found.length === 1) return found[0];
  if (found.length > 1) {
    const names = found.slice(0, 3).map(({ handle }) => cite(handle.name));
    const hint = `Give more of the id, or a name such as ${listed(names, "or")}`;
    throw new Failure("agent", `The id ${cite(id)} is ambiguous: it matches ${found.length} agents`, hint);
  }
  const hint = suggest(id, agents.names()) ?? "Give the name or the id of an agent, as :agents lists them";
  throw new Failure("agent", `Agent ${cite(id)} not found`, hint);
}

/** What policy sees of a call: its only argument, or else a map of them by name. */
export function messageFrom({ linker }: RunContext, { body }: AgentDefinition, { args, names }: Arguments): Value {
  if (args.length < 2) return args[0] ?? null;
  if (body.parameters.length === 0) return [...args];
  const bound = bindArguments(linker.routine(body).signature, args, names);
  return ScriptMap.from(
    body.parameters.flatMap(({ name }, i) => bound[i] === undefined ? [] : [[name.text, bound[i]]]),
  );
}

function* reasonFor(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  role: Pick<Assignment, "purpose" | "system">,
  task: Value,
): Task {
  const { answerBy } = yield* wait(import("../builtins/governed/loop/loop.ts"));
  return yield* answerBy(bridge, cx, name, { ...role, user: textOrJson(task, cx) });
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
