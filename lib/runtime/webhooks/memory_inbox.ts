/** The inbox of a session whose runs are not stored. Its queue ends with the process, and so it has a bound. */

import type { Failure } from "../../base/diagnostic.ts";
import { renderLocation } from "../../base/render.ts";
import type { Fingerprint } from "../../bridge/store/store.ts";
import { openDeliveries } from "../../bridge/webhooks/seen.ts";
import type { RunContext } from "../../eval/context.ts";
import { show } from "../../eval/show.ts";
import { Semaphore } from "../../eval/tasks/semaphore.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Runtime } from "../runtime.ts";
import { roomForPayloads, runDelivery } from "./delivery.ts";
import type { Delivery, Inbox, Receipt } from "./inbox.ts";
import { describeEnding, logLine, runName } from "./log.ts";

const LONGEST_QUEUE = 100;

export class MemoryInbox implements Inbox {
  /** Those that wait, and those that are running. */
  readonly #held = new Set<Delivery>();
  readonly #turns: Semaphore;

  constructor(readonly runtime: Runtime, readonly log: (path: string, line: string) => void) {
    this.#turns = new Semaphore(runtime.bridge.project.config.runs.concurrency);
  }

  async accept(delivery: Delivery, fingerprint: Fingerprint): Promise<Receipt> {
    const { bridge, bridge: { project: { config } } } = this.runtime;
    const size = this.#held.values().reduce((sum, { input }) => sum + input.length, 0);
    if (this.#held.size >= config.runs.concurrency + LONGEST_QUEUE || size >= roomForPayloads(config)) return "busy";
    // Its place is kept from others while the store is asked.
    using place = new DisposableStack();
    this.#held.add(delivery);
    place.defer(() => this.#held.delete(delivery));
    const repeat = await (await openDeliveries(bridge)).accept(fingerprint);
    if (repeat) return repeat;
    const [kept, { run, ending }] = [place.move(), this.start(delivery)];
    ending.then(() => kept.dispose());
    return { run };
  }

  /** `ending` resolves to what became of it. */
  start(delivery: Delivery, signal?: AbortSignal): { run: string; ending: Promise<string> } {
    const { path, agent } = delivery.hook;
    const { id, result } = this.runtime.start({
      origin: { kind: "delivery", cooperative: true, signal },
      task: (cx) => this.#run(cx, delivery),
    });
    const ending = result.then(
      (shown) => describeEnding(agent, "completed", shown),
      ({ message, location }: Failure) =>
        describeEnding(agent, "failed", message, location && renderLocation(location)),
    );
    ending.then((text) => this.log(path, logLine(runName(id), text)));
    return { run: id, ending };
  }

  *#run(cx: RunContext, delivery: Delivery): Task<string> {
    const { runtime } = this;
    yield* this.#turns.acquire(cx.fiber);
    using _turn = { [Symbol.dispose]: () => this.#turns.release() };
    const value = yield* runDelivery(runtime, cx, delivery.agent, delivery);
    return show(runtime.bridge.maskValue(value, cx), cx, { budget: 200 });
  }
}
