/** The store in `.symbiont/symbi.db`, for the processes of one machine. */

import { dirname } from "node:path";
import type { Project } from "../../../project/project.ts";
import { entryAt } from "../../../project/reading.ts";
import { preparedStatePath } from "../../state_folder.ts";
import type { Store } from "../store.ts";
import { SqliteApprovals } from "./approvals.ts";
import { Database, unusable } from "./database.ts";
import { SqliteDeliveries } from "./deliveries.ts";
import { Holders } from "./holders.ts";
import { SqliteOnceKeys } from "./once.ts";
import { SqliteRuns } from "./runs.ts";
import { SqliteState } from "./state.ts";
import { SqliteThreads } from "./threads.ts";

/** Without a project, it is in memory. */
export function openSqlite(project?: Project): Store {
  const [db, holders] = project ? onDisk(project) : [new Database(":memory:"), new Holders()];
  const once = new SqliteOnceKeys(db, holders);
  const runs = new SqliteRuns(db, holders, once);
  return {
    runs,
    deliveries: new SqliteDeliveries(db, runs),
    approvals: new SqliteApprovals(db),
    state: new SqliteState(db),
    once,
    threads: new SqliteThreads(db, holders),
    close: () =>
      db.read(() => {
        holders.close();
        db.close();
      }),
  };
}

function onDisk(project: Project): [Database, Holders] {
  try {
    const opening = preparedStatePath(project, "holders", "opening");
    using turn = Deno.openSync(opening, { write: true, create: true });
    turn.lockSync(true);
    const path = preparedStatePath(project, "symbi.db");
    // SQLite gives its other files the mode of this one.
    if (!entryAt(path)) Deno.writeTextFileSync(path, "", { mode: 0o600 });
    return [new Database(path), new Holders(dirname(opening))];
  } catch (thrown) {
    throw unusable(thrown);
  }
}
