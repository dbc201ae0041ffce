/**
 * `once(key, f)`. A run claims the key, calls `f`, and stores the result.
 *
 * Until `f` does something unsafe, the claim is only a courtesy: if its run dies, another takes the key over. Before the
 * first unsafe effect the key is pinned to the run, and from then on only that run can finish it or give it up.
 */

import { Failure } from "../../../base/diagnostic.ts";
import { cite } from "../../../base/text.ts";
import type { Bridge } from "../../../bridge/bridge.ts";
import { stoppingIfDiskFault } from "../../../bridge/disk_fault.ts";
import { NotYet } from "../../../bridge/handlers/durable/not_yet.ts";
import { pollUntil } from "../../../bridge/store/polling.ts";
import { type Actor, type Key, type KeyStanding, shortId } from "../../../bridge/store/store.ts";
import { startCall } from "../../../eval/calls.ts";
import type { Claim, RunContext } from "../../../eval/context.ts";
import { type Cancellation, Interrupted, willResume } from "../../../eval/tasks/cancellation.ts";
import { settled, type Task, wait } from "../../../eval/tasks/task.ts";
import type { Callable, Integer } from "../../../eval/values.ts";
import { decoded, encoded, inStore, keyOf } from "./keys.ts";

export function* once(bridge: Bridge, cx: RunContext, given: string | Integer, f: Callable): Task {
  const [key, { depth }] = [keyOf(cx, given), cx];
  using _turn = yield* cx.run.ledger.locks.take(cx.fiber, JSON.stringify(["once", key]), () => deadlock(key));
  for (;;) {
    const found = yield* claimOrFind(bridge, cx, key);
    if ("text" in found) return decoded(bridge, found.text);
    const claim = new KeyClaim(bridge, key, { run: cx.run.rootId, step: found.step });
    try {
      const text = encoded(bridge, cx, yield* settled(startCall(cx.claiming(claim), depth + 1, f, [])));
      if (yield* claim.finish(cx, text)) return decoded(bridge, text);
    } catch (thrown) {
      if (thrown instanceof Interrupted && thrown.reason === claim.lost) continue;
      if (!willResume(thrown)) yield* wait(claim.giveUp(cx));
      throw thrown;
    }
  }
}

/** The result, if there is one. Otherwise the key is now this run's, under that step. */
function claimOrFind(bridge: Bridge, cx: RunContext, key: Key): Task<{ text: string } | { step: string }> {
  return inStore(bridge, cx, {
    name: "once",
    key: key.key,
    writes: {},
    act: ({ once }, by, signal) =>
      pollUntil(signal, async () => {
        const found = await once.claim(key, by, cx.claims);
        if (!found) return { step: by.step };
        if (found.standing === "done") return { text: found.value };
        if (found.standing === "deadlock") throw deadlock(key);
        if (found.standing !== "busy") throw unsettled(cx, key, found);
      }),
  });
}

/** A stored run can wait for that, however long it takes. */
function unsettled({ run: { isStored, rootId } }: RunContext, key: Key, { standing, run }: KeyStanding): Error {
  const how = standing === "parked" ? "has yet to finish" : "has left in doubt";
  const what = `key ${cite(key.key)}, which the run ${shortId(run)} ${how}`;
  if (isStored && run !== rootId) return new NotYet(`the ${what}`, key);
  const hint =
    "Resume that run. If you know that the work was not done, free the key with: symbi state clear AGENT KEY";
  return new Failure("store", `Cannot use the ${what}`, hint);
}

function deadlock({ key }: Key): Failure {
  const message = `once() would wait for ever: whoever has the key ${cite(key)} is waiting for this call`;
  return new Failure("value", message, "Give an inner call a key of its own, and nest keys in one order everywhere");
}

class KeyClaim implements Claim {
  readonly agent: string;
  readonly key: string;
  readonly calls = new Map<string, number>();
  /** Ends `f`, if another run took the key while this one was dead. */
  readonly lost: Cancellation = { code: "cancelled", message: "Cancelled: another run has taken over its key" };
  #isPinned = false;
  #unsafeEffects = 0;

  constructor(readonly bridge: Bridge, { agent, key }: Key, readonly by: Actor) {
    [this.agent, this.key] = [agent, key];
  }

  *beforeUnsafe(cx: RunContext): Task<void> {
    const perform = async () => (await this.bridge.keys.open()).once.pin(this, this.by);
    if (!this.#isPinned && !(yield* cx.awaitStep({ effect: "once_pin", perform }))) throw new Interrupted(this.lost);
    this.#isPinned = true;
    this.#unsafeEffects++;
  }

  wasNotDone(): void {
    this.#unsafeEffects--;
  }

  /** Its request has the steps of `f` written first. Otherwise a resumed run could replace a result that others have. */
  finish(cx: RunContext, text: string): Task<boolean> {
    const perform = async () => (await this.bridge.keys.open()).once.finish(this, this.by, text);
    return cx.awaitStep({ effect: "once_done", request: () => ({ key: this.key }), perform });
  }

  /** It is no step, since a task that has been cancelled must do it too. */
  giveUp(cx: RunContext): Promise<void> {
    // If a playback fails where the run did not, it has yet to hear of what was done. Otherwise the key is gone already.
    const isInDoubt = this.#unsafeEffects > 0 || cx.run.handler.isReplaying;
    return this.bridge.keys.open()
      .then(({ once }) => once.fail(this, this.by, isInDoubt))
      .catch((thrown) => Promise.reject(stoppingIfDiskFault(cx, thrown)));
  }
}
