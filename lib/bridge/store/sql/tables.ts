import type { Store } from "../store.ts";
import { approvalsIn } from "./approvals.ts";
import type { Database } from "./database.ts";
import { deliveriesIn } from "./deliveries.ts";
import { eventsIn } from "./events.ts";
import { onceKeysIn } from "./once.ts";
import type { Queue } from "./queue.ts";
import { runsIn } from "./runs.ts";
import { schedulesIn } from "./schedules.ts";
import { stateIn } from "./state.ts";
import { threadsIn } from "./threads.ts";
import { tokensIn } from "./tokens.ts";

export function storeIn(db: Database, queue: Queue): Store {
  return {
    runs: runsIn(db, queue),
    events: eventsIn(db, queue),
    schedules: schedulesIn(db, queue),
    tokens: tokensIn(db),
    deliveries: deliveriesIn(db, queue),
    approvals: approvalsIn(db, queue),
    state: stateIn(db, queue),
    once: onceKeysIn(db, queue),
    threads: threadsIn(db, queue),
    now: () => db.now(),
    close: () => queue.close().finally(() => db.close()),
  };
}
