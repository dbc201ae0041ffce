/** What `once` and `state` share. A caller reaches only the keys of its own name. */

import { Failure } from "../../../base/diagnostic.ts";
import { cite, showMegabytes } from "../../../base/text.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import { perform } from "../../../bridge/perform.ts";
import { callerOf } from "../../../bridge/principal.ts";
import { withReferences, withSecrets } from "../../../bridge/store/references.ts";
import type { Actor, Key, Store } from "../../../bridge/store/store.ts";
import type { RunContext } from "../../../eval/context.ts";
import { writeJson } from "../../../eval/json_write.ts";
import { fromStored, toStored } from "../../../eval/plain.ts";
import type { Task } from "../../../eval/tasks/task.ts";
import type { Integer, Value } from "../../../eval/values.ts";

const LONGEST_KEY = 1000;
const MAX_VALUE_BYTES = 16 * 2 ** 20;

/** An id is the same key whether it came as a number or as text. */
export function keyOf(cx: RunContext, given: string | Integer): Key {
  const key = String(given);
  if (key === "" || key.length > LONGEST_KEY) {
    throw new Failure("value", `A key must have 1 to ${LONGEST_KEY} characters, but has ${key.length}`);
  }
  // The database would take two such keys for one.
  if (key.includes("\0") || !key.isWellFormed()) throw new Failure("value", `The key ${cite(key)} is not valid text`);
  return { agent: callerOf(cx).name, key };
}

/** Throws unless it is data. */
export function encoded({ secrets }: Bridge, cx: RunContext, value: Value): string {
  if (writeJson(value, cx).length > MAX_VALUE_BYTES) {
    throw new Failure(
      "limit",
      `A value that is kept may have up to ${showMegabytes(MAX_VALUE_BYTES)}`,
      "Write it to a file",
    );
  }
  return withReferences(toStored(value), secrets);
}

export function decoded({ secrets }: Bridge, text: string): Value {
  return fromStored(withSecrets(text, secrets));
}

interface Access<T> {
  /** The builtin. */
  readonly name: string;
  readonly key?: string;
  /** Present if it writes. */
  readonly writes?: { readonly value?: Value; readonly text?: string };
  act(store: Store, by: Actor, signal: AbortSignal): Promise<T>;
}

export function inStore<T>(bridge: Bridge, cx: RunContext, { name, key = "", writes, act }: Access<T>): Task<T> {
  let by: Actor;
  return perform<void, T>(bridge, cx, {
    ...writes ? { kind: "write", sends: () => [key, writeJson(writes.value ?? null, cx.aside())] } : { kind: "read" },
    name,
    target: key,
    needsNoCapability: true,
    admit(): void {},
    onStart: () => by = cx.nextStep,
    step: () => ({ effect: name, request: () => ({ key, value: writes?.text }) }),
    act: async (_permit, signal) => act(await bridge.keys.open(), by, signal),
    mock: "real",
  });
}
