import type { StoredEvents } from "../store.ts";
import type { Database } from "./database.ts";

export class SqliteEvents implements StoredEvents {
  constructor(readonly db: Database) {}

  add(run: string, events: readonly string[]): Promise<void> {
    const { db } = this;
    return db.write(() => {
      const { last = 0 } = db.get<{ last?: number }>("SELECT max(number) AS last FROM events WHERE run = ?", run)!;
      events.forEach((event, i) => db.run("INSERT INTO events VALUES (?, ?, ?)", run, last + i + 1, event));
    });
  }

  after(run: string, number: number, limit: number): Promise<string[]> {
    const sql = "SELECT event FROM events WHERE run = ? AND number > ? ORDER BY number LIMIT ?";
    return this.db.read(() => this.db.all<{ event: string }>(sql, run, number, limit).map(({ event }) => event));
  }
}
