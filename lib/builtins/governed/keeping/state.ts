/** `state.get` and its kind: an agent's exact values, by key. */

import { Failure } from "../../../base/diagnostic.ts";
import { cite } from "../../../base/text.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import { refuseIfPure } from "../../../bridge/effect.ts";
import { sha256 } from "../../../bridge/journal/canonical.ts";
import { callerOf } from "../../../bridge/principal.ts";
import type { Key } from "../../../bridge/store/store.ts";
import { startCall } from "../../../eval/calls.ts";
import type { RunContext } from "../../../eval/context.ts";
import { settled, type Task } from "../../../eval/tasks/task.ts";
import type { Callable, Integer, Value } from "../../../eval/values.ts";
import { decoded, encoded, inStore, keyOf } from "./keys.ts";

export function* get(bridge: Bridge, cx: RunContext, key: string | Integer, fallback: Value = null): Task {
  const { text } = yield* read(bridge, cx, "state.get", keyOf(cx, key));
  return text === undefined ? fallback : decoded(bridge, text);
}

export function* set(bridge: Bridge, cx: RunContext, key: string | Integer, value: Value): Task {
  yield* write(bridge, cx, "state.set", keyOf(cx, key), value);
  return null;
}

export function* remove(bridge: Bridge, cx: RunContext, key: string | Integer): Task {
  yield* write(bridge, cx, "state.delete", keyOf(cx, key), undefined);
  return null;
}

export function keys(bridge: Bridge, cx: RunContext): Task<string[]> {
  return inStore(bridge, cx, { name: "state.keys", act: ({ state }) => state.keys(callerOf(cx).name) });
}

/** It holds no lock while `f` runs, which a crash could leave behind. If the value has changed since, it starts again. */
export function* update(bridge: Bridge, cx: RunContext, given: string | Integer, f: Callable): Task {
  const [name, key, { depth }] = ["state.update", keyOf(cx, given), cx];
  refuseIfPure(cx, name);
  const deadlock = () => new Failure("value", `The key ${cite(key.key)} is being updated by this call's caller`);
  using _turn = yield* cx.run.ledger.locks.take(cx.fiber, JSON.stringify([name, key]), deadlock);
  for (;;) {
    const { text, version } = yield* read(bridge, cx, name, key);
    const old = text === undefined ? null : decoded(bridge, text);
    const value = yield* settled(startCall(cx.pure(`${name}()`), depth + 1, f, [old]));
    if (yield* write(bridge, cx, name, key, value, version)) return value;
  }
}

function read(bridge: Bridge, cx: RunContext, name: string, key: Key): Task<{ text?: string; version: string }> {
  return inStore(bridge, cx, {
    name,
    key: key.key,
    async act({ state }): Promise<{ text?: string; version: string }> {
      const { value: text, version = "" } = await state.get(key) ?? {};
      return { text, version };
    },
  });
}

function* write(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  key: Key,
  value?: Value,
  expected?: string,
): Task<boolean> {
  const text = value === undefined ? undefined : encoded(bridge, cx, value);
  // Another run that took over the key would count twice.
  for (const claim of cx.claims) yield* claim.beforeUnsafe(cx);
  // A failed run that is resumed may come to the same step with something else to write.
  const what = sha256(JSON.stringify([key, text]));
  return yield* inStore(bridge, cx, {
    name,
    key: key.key,
    writes: { value, text },
    act: ({ state }, { run, step }) => state.put(key, text, { run, step: `${step} ${what}` }, expected),
  });
}
