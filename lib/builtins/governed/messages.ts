/** Messages. A declared agent acts on one as itself. A spawned one answers with its caller's authority. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import type { Admitted } from "../../bridge/effect.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { delivered } from "../../bridge/journal/audited.ts";
import type { Purpose } from "../../bridge/models/attempt.ts";
import { requireProvider } from "../../bridge/models/infer.ts";
import { admit } from "../../bridge/perform.ts";
import { messageEffect } from "../../bridge/policy/message.ts";
import { type Principal, principalOf } from "../../bridge/principal.ts";
import { firstSuccess, inParallel, within } from "../../eval/concurrency.ts";
import type { RunContext } from "../../eval/context.ts";
import { throwIfErrorValue } from "../../eval/failures.ts";
import { textOrJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { SpawnedAgent } from "../../eval/spawned.ts";
import { asFailure, isUncatchable } from "../../eval/tasks/faults.ts";
import type { Settlement } from "../../eval/tasks/fiber.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { describe, type Value } from "../../eval/values.ts";
import { complete, withSystem } from "./direct.ts";
import { readFields, readItem, timeoutOf } from "./fields.ts";
import { type Address, recipientAt } from "./recipients.ts";

const USUAL_MOST_TASKS = 32;

interface AddressedMessage {
  readonly agent: Address;
  readonly message: Value;
}

type Delivery = Admitted<Principal, Value>;
type Arguments = (Value | undefined)[];

export function* ask(bridge: Bridge, cx: RunContext, ...args: Arguments): Task {
  return yield* (yield* address(bridge, cx, readAddressed("ask", args), "ask")).run(cx);
}

export function* delegate(bridge: Bridge, cx: RunContext, ...args: Arguments): Task {
  const { timeout: given, ...addressed } = readFields("delegate", named(args), ["agent", "message"]);
  const timeout = given === undefined ? undefined : timeoutOf(given, 1000);
  const { run, permit } = yield* address(bridge, cx, addressed, "delegate");
  if (!timeout) return yield* run(cx);
  const timedOut = () => new Failure("timeout", `Agent ${cite(permit.name)} did not answer within ${timeout}`);
  return yield* within(cx, timeout.amount, timedOut, run);
}

/** Returns once the start is on the disk. A failure before that is the caller's, and a later one is the run's own. */
export function* sendTo(bridge: Bridge, cx: RunContext, ...args: Arguments): Task {
  let sender: ((start: Settlement<null>) => void) | undefined;
  function tellSender(start: Settlement<null>): boolean {
    const wasWaiting = sender !== undefined;
    sender?.(start);
    sender = undefined;
    return wasWaiting;
  }

  const addressed = readAddressed("send_to", args);
  const { run, permit } = yield* address(bridge, cx, addressed, "send_to", () => tellSender({ value: null }));
  // What a message goes on to do is out of its sender's sight.
  for (const claim of cx.claims) yield* claim.beforeUnsafe(cx);
  cx.check();
  yield* cx.linker.externals.send(cx, function* (sent) {
    try {
      sent.fiber.throwIfCancelled();
      throwIfErrorValue(yield* run(sent), sent);
    } catch (thrown) {
      const failure = sent.fiber.withCutOffs(asFailure(thrown));
      if (tellSender({ failure })) return;
      sent.warn(`The message to ${cite(permit.name)} failed. ${failure.message}`);
      if (failure.code !== "cancelled") bridge.mocks?.faults.add(failure);
      throw failure;
    }
  });
  return yield* cx.fiber.waitFor<null>((settle) => {
    sender = settle;
    return () => sender = undefined;
  });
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

function readAddressed(callee: "ask" | "send_to", args: Arguments): AddressedMessage {
  return readFields(callee, named(args), ["agent", "message"]);
}

function* addressAll(
  bridge: Bridge,
  cx: RunContext,
  operation: "parallel" | "race",
  tasks: readonly Value[],
): Task<Delivery[]> {
  const setting = bridge.current(readEnvironment).get("SYMBIONT_MAX_PARALLEL_TASKS") ?? "";
  const most = /^[1-9]\d*$/.test(setting) ? Number(setting) : USUAL_MOST_TASKS;
  if (tasks.length > most) {
    throw new Failure(
      "limit",
      `${operation}() takes at most ${most} tasks, but was given ${tasks.length}`,
      "Use parallel_map() for more",
    );
  }
  const messages = tasks.map((task, i) => {
    if (task instanceof ScriptMap) return readItem(operation, task, ["agent", "message"]);
    throw new Failure("type", `Task ${i} of ${operation}() must be a map {agent, message}, but is ${describe(task)}`);
  });
  const deliveries: Delivery[] = [];
  for (const addressed of messages) deliveries.push(yield* address(bridge, cx, addressed, operation));
  return deliveries;
}

/** The definition that passes the gate is the one that answers, whatever becomes of its name. */
function* address(
  bridge: Bridge,
  cx: RunContext,
  { agent, message }: AddressedMessage,
  builtin: string,
  onStart?: () => void,
): Task<Delivery> {
  const recipient = recipientAt(cx, agent);
  if ("handle" in recipient) {
    const { name } = recipient.handle;
    const { depth } = cx;
    const deliver = (cx: RunContext) =>
      delivered(bridge, cx, builtin, name, () => {
        cx.depth = depth;
        const run = cx.linker.externals.deliver(cx, recipient, message);
        onStart?.();
        return run;
      });
    return yield* admit(bridge, cx, messageEffect(bridge, cx, builtin, principalOf(recipient), message, deliver));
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
  const delivery = yield* admit(bridge, cx, effect);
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
  if (tools.length === 0) {
    return yield* bridge.threads.carryOn(cx, undefined, function* (earlier) {
      const conversation = withSystem(system, [...earlier, { role: "user", content: user }]);
      return (yield* complete(bridge, cx, purpose, conversation, { json })).content;
    });
  }
  return yield* (yield* wait(import("./loop/loop.ts"))).answerBy(bridge, cx, name, {
    purpose,
    system,
    user,
    tools,
    json,
  });
}
