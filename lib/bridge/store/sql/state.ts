import type { Actor, Key, State, StateEntry } from "../store.ts";
import type { Database, Query, Sql } from "./database.ts";
import { fence, type Queue } from "./queue.ts";

export function stateIn(db: Database, queue: Queue): State {
  return {
    get: (key) => db.read((sql) => entry(sql, key)),

    put: ({ agent, key }, value, by, expected) =>
      db.write((sql) =>
        applyOnce(sql, queue, by, function* () {
          yield* sql.lock("state", agent, key);
          if (expected !== undefined && expected !== ((yield* entry(sql, { agent, key }))?.version ?? "")) return false;
          yield* sql.run("DELETE FROM state WHERE agent = ? AND key = ?", agent, key);
          if (value === undefined) return true;
          return (yield* sql.run("INSERT INTO state VALUES (?, ?, ?, ?)", agent, key, value, crypto.randomUUID())) > 0;
        })
      ),

    async keys(agent): Promise<string[]> {
      const rows = await db.read((sql) => sql.all<Key>("SELECT key FROM state WHERE agent = ? ORDER BY key", agent));
      return rows.map(({ key }) => key);
    },

    list: (agent) =>
      db.read((sql) => sql.all("SELECT * FROM state WHERE agent = coalesce(?, agent) ORDER BY agent, key", agent)),

    clear: (agent, key) =>
      db.writeDurably((sql) => sql.run("DELETE FROM state WHERE agent = ? AND key = coalesce(?, key)", agent, key)),
  };
}

/** Unless the step has made its change already. `change` gives whether it made it. */
export function* applyOnce(sql: Sql, queue: Queue, { run, step }: Actor, change: () => Query<boolean>): Query<boolean> {
  // Only a stored run can come to the same step again.
  if (!(yield* fence(sql, queue, run))) return yield* change();
  if (yield* sql.get("SELECT 1 FROM applied WHERE run = ? AND step = ?", run, step)) return true;
  return (yield* change()) && (yield* sql.run("INSERT INTO applied VALUES (?, ?)", run, step)) > 0;
}

function entry(sql: Sql, { agent, key }: Key): Query<StateEntry | undefined> {
  return sql.get("SELECT * FROM state WHERE agent = ? AND key = ?", agent, key);
}
