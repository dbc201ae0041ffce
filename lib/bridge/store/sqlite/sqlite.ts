/** The store in `.symbiont/symbi.db`, for the processes of one machine. */

import { dirname } from "node:path";
import type { Project } from "../../../project/project.ts";
import { entryAt } from "../../../project/reading.ts";
import { preparedStatePath } from "../../state_folder.ts";
import { storeIn } from "../sql/tables.ts";
import type { Store } from "../store.ts";
import { SqliteDatabase, unusable } from "./database.ts";
import { SqliteQueue } from "./queue.ts";

/** Without a project, it is in memory. */
export function openSqlite(project?: Project): Store {
  return project ? onDisk(project) : storeIn(new SqliteDatabase(":memory:"), new SqliteQueue());
}

function onDisk(project: Project): Store {
  try {
    const opening = preparedStatePath(project, "holders", "opening");
    using turn = Deno.openSync(opening, { write: true, create: true });
    turn.lockSync(true);
    const path = preparedStatePath(project, "symbi.db");
    // SQLite gives its other files the mode of this one.
    if (!entryAt(path)) Deno.writeTextFileSync(path, "", { mode: 0o600 });
    return storeIn(new SqliteDatabase(path), new SqliteQueue(dirname(opening)));
  } catch (thrown) {
    throw unusable(thrown);
  }
}
