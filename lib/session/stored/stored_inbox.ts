/** A server's inbox. What it accepts is a run in the store, which any server may execute, so it is never too busy. */

import type { Fingerprint } from "../../bridge/store/store.ts";
import { openDeliveries } from "../../bridge/webhooks/seen.ts";
import type { Delivery, Inbox, Receipt } from "../../runtime/webhooks/inbox.ts";
import { newRun } from "./work.ts";
import type { Worker } from "./worker.ts";

export class StoredInbox implements Inbox {
  constructor(readonly worker: Worker) {}

  async accept({ hook: { agent, path }, event, input }: Delivery, fingerprint: Fingerprint): Promise<Receipt> {
    const { host, image } = this.worker;
    const run = newRun(host, crypto.randomUUID(), agent, { kind: "delivery", agent, path, event, input }, image);
    const repeat = await (await openDeliveries(host.bridge)).accept(fingerprint, run);
    if (repeat) return repeat;
    this.worker.nudge();
    return { run: run.id };
  }
}
