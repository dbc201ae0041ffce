/** Messages. A declared agent acts on one as itself. A spawned one answers with its caller's authority. */

import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import type { Admitted } from "../../bridge/effect.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { faultsOf } from "../../bridge/handlers/mock.ts";
import { delivered } from "../../bridge/journal/audited.ts";
import { opening } from "../../bridge/models/conversation.ts";
import { type Purpose, requireProvider } from "../../bridge/models/infer.ts";
import { messageEffect } from "../../bridge/policy/message.ts";
import { type Principal, principalOf, type SpawnedAgent } from "../../bridge/principal.ts";
import { firstSuccess, inParallel, within } from "../../eval/concurrency.ts";
import { type RunContext, type Task, wait } from "../../eval/context.ts";
import { asFailure, isUncatchable } from "../../eval/failures.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import { AgentHandle, describe, type Value } from "../../eval/values.ts";
import { complete } from "./direct.ts";
import { readFields, timeoutOf } from "./fields.ts";

const USUAL_MOST_TASKS = 32;

/** `protocol_label` matters only to Symbiont's checks of protocols. */
const ENVELOPE = {
  agent: ["string", "agent", "map"],
  message: ["string", "map", "list", "number", "boolean"],
  protocol_label: ["string"],
} as const;

interface Letter {
  /** A name, an agent, or what `spawn_agent` returned. */
  readonly agent: string | AgentHandle | ScriptMap;
  readonly message: Value;
}

type Delivery = Admitted<Principal, Value>;
type Arguments = (Value | undefined)[];

export function* ask(bridge: Bridge, cx: RunContext, ...args: Arguments): Task {
  return yield* (yield* address(bridge, cx, readLetter(bridge, "ask", args), "ask")).run(cx);
}

export function* delegate(bridge: Bridge, cx: RunContext, ...args: Arguments): Task {
  const { timeout: given, ...letter } = readFields(bridge, "delegate", named(args), {
    ...ENVELOPE,
    timeout: ["duration", "number"],
  }, ["agent", "message"]);
  const timeout = given === undefined ? undefined : timeoutOf(given, 1000);
  const { run, permit } = yield* address(bridge, cx, letter, "delegate");
  const reply = yield* timeout ? within(cx, timeout.amount, run) : run(cx);
  if (reply === undefined) throw new Failure("provider", `Agent ${cite(permit.name)} did not answer within ${timeout}`);
  return reply;
}

/** Returns once the start is on the disk. A failure before that is the caller's, and a later one is only reported. */
export function* sendTo(bridge: Bridge, cx: RunContext, ...args: Arguments): Task {
  const start = Promise.withResolvers<null>();
  let started = false;
  const onStart = () => {
    started = true;
    start.resolve(null);
  };
  const { run, permit } = yield* address(bridge, cx, readLetter(bridge, "send_to", args), "send_to", onStart);
  const detached = cx.detached(bridge.background.signal);
  bridge.background.add(
    detached.run(run(detached)).catch((thrown) => {
      if (!started) return start.reject(thrown);
      bridge.warn(`The message to ${cite(permit.name)} failed. ${asFailure(thrown).message}`);
      if (!detached.signal!.aborted) faultsOf(cx)?.add(asFailure(thrown));
    }),
  );
  return yield* wait(start.promise);
}

export function* parallel(bridge: Bridge, cx: RunContext, tasks: Value[]): Task {
  return yield* inParallel(
    cx,
    yield* addressAll(bridge, cx, "parallel", tasks),
    Infinity,
    function* (branch, { run }): Task {
      try {
        return yield* run(branch);
      } catch (thrown) {
        const failure = asFailure(thrown);
        if (isUncatchable(failure)) throw failure;
        return ScriptMap.of({ error: failure.message });
      }
    },
  );
}

export function* race(bridge: Bridge, cx: RunContext, tasks: Value[]): Task {
  if (tasks.length === 0) throw new Failure("value", "race() needs at least one task");
  const deliveries = yield* addressAll(bridge, cx, "race", tasks);
  const outcome = yield* firstSuccess(cx, deliveries.map(({ run }) => run));
  if (!Array.isArray(outcome)) return outcome.value;
  const causes = outcome.map(({ message }, i) => `${cite(deliveries[i].permit.name)}: ${message}`);
  throw new Failure(outcome[0].code, `Every task of race() failed. ${causes.join("; ")}`);
}

/** Before a message, a map is the recipient and not the map form of the call. */
function named([agent, message]: Arguments): Arguments {
  return message === undefined ? [agent] : [ScriptMap.of({ agent: agent!, message })];
}

function readLetter(bridge: Bridge, callee: string, args: Arguments): Letter {
  return readFields(bridge, callee, named(args), ENVELOPE, ["agent", "message"]);
}

function* addressAll(bridge: Bridge, cx: RunContext, operation: string, tasks: readonly Value[]): Task<Delivery[]> {
  const setting = bridge.current(readEnvironment).get("SYMBIONT_MAX_PARALLEL_TASKS") ?? "";
  const most = /^[1-9]\d*$/.test(setting) ? Number(setting) : USUAL_MOST_TASKS;
  if (tasks.length > most) {
    throw new Failure(
      "limit",
      `${operation}() takes at most ${most} tasks, but was given ${tasks.length}`,
      "Use parallel_map() for more",
    );
  }
  const letters = tasks.map((task, i) => {
    if (task instanceof ScriptMap) return readLetter(bridge, operation, [task]);
    throw new Failure("type", `Task ${i} of ${operation}() must be a map {agent, message}, but is ${describe(task)}`);
  });
  const deliveries: Delivery[] = [];
  for (const letter of letters) deliveries.push(yield* address(bridge, cx, letter, operation));
  return deliveries;
}

/** The definition that passes the gate is the one that answers, whatever becomes of its name. */
function* address(
  bridge: Bridge,
  cx: RunContext,
  { agent, message }: Letter,
  builtin: string,
  onStart?: () => void,
): Task<Delivery> {
  const name = agent instanceof AgentHandle ? agent.name : agent instanceof ScriptMap ? agent.get("name") : agent;
  if (typeof name !== "string") {
    throw new Failure("type", "A recipient is a name, an agent, or what spawn_agent() returned");
  }
  const declared = cx.definitions.agents.get(name);
  if (declared) {
    const { depth } = cx;
    const deliver = (cx: RunContext) =>
      delivered(bridge, cx, builtin, name, () => {
        cx.depth = depth;
        const run = cx.linker.externals.deliver(cx, declared, message);
        onStart?.();
        return run;
      });
    return yield* bridge.admit(cx, messageEffect(bridge, cx, builtin, principalOf(declared), message, deliver));
  }

  const recipient = bridge.spawned.get(name);
  if (!recipient) {
    const hint = suggest(name, [...bridge.spawned.keys(), ...cx.definitions.agents.names()]) ??
      "Declare it, or make it with spawn_agent(name, system)";
    throw new Failure("agent", `Unknown agent: ${name}`, hint);
  }
  const purpose = { operation: builtin === "delegate" ? "ask" : builtin, builtin, recipient, onAttempt: onStart };
  const user = textOrJson(message, cx);
  const effect = messageEffect(
    bridge,
    cx,
    builtin,
    { ...recipient, capabilities: [] },
    message,
    (cx) => answer(bridge, cx, user, purpose),
  );
  const delivery = yield* bridge.admit(cx, effect);
  requireProvider(bridge, cx);
  return delivery;
}

function* answer(
  bridge: Bridge,
  cx: RunContext,
  user: string,
  purpose: Purpose & { recipient: SpawnedAgent },
): Task<string> {
  const { name, tools, json } = purpose.recipient;
  // OpenAI refuses its JSON mode unless a message asks for JSON.
  const system = purpose.recipient.system + (json ? "\n\nAnswer with one JSON object." : "");
  if (tools.length === 0) return yield* complete(bridge, cx, purpose, opening(system, user), { json });
  return yield* (yield* wait(import("./loop.ts"))).answerBy(bridge, cx, name, { purpose, system, user, tools, json });
}
