import type { Actor, Key, StoredThreads } from "../store.ts";
import type { Database } from "./database.ts";
import type { Holders } from "./holders.ts";

export class SqliteThreads implements StoredThreads {
  constructor(readonly db: Database, readonly holders: Holders) {}

  takeTurn({ agent, key }: Key, { run, step }: Actor): Promise<string[] | undefined> {
    const { db } = this;
    return db.write(() => {
      const other = "SELECT holder FROM threads JOIN runs ON id = turn WHERE threads.agent = ? AND key = ? AND id != ?";
      if (this.holders.isAlive(db.get<{ holder?: string }>(other, agent, key, run)?.holder)) return undefined;
      db.run(
        "INSERT INTO threads VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET turn = ?3, updated = ?4",
        ...[agent, key, run, Date.now()],
      );
      const parts =
        "SELECT part FROM thread_parts WHERE agent = ? AND key = ? AND NOT (run = ? AND step = ?) ORDER BY id";
      return db.all<{ part: string }>(parts, agent, key, run, step).map(({ part }) => part);
    });
  }

  addPart({ agent, key }: Key, { run, step }: Actor, part: string): Promise<void> {
    const { db } = this;
    return db.write(() => {
      db.run(
        "INSERT INTO threads VALUES (?1, ?2, NULL, ?4) ON CONFLICT DO UPDATE SET turn = nullif(turn, ?3), updated = ?4",
        ...[agent, key, run, Date.now()],
      );
      const sql = "INSERT INTO thread_parts VALUES (NULL, ?, ?, ?, ?, ?5) ON CONFLICT DO UPDATE SET part = ?5";
      db.run(sql, agent, key, run, step, part);
    });
  }
}
