import type { StoredEvents } from "../store.ts";
import type { Database } from "./database.ts";
import { fence, type Queue } from "./queue.ts";

export function eventsIn(db: Database, queue: Queue): StoredEvents {
  return {
    add: (run, events, spent) =>
      db.write(function* (sql) {
        yield* fence(sql, queue, run);
        for (const column of ["tokens", "cost"] as const) {
          if (spent?.[column] === undefined) continue;
          yield* sql.run(`UPDATE runs SET ${column} = coalesce(${column}, 0) + ? WHERE id = ?`, spent[column], run);
        }
        const newest = "SELECT max(number) AS last FROM events WHERE run = ?";
        const { last = 0 } = (yield* sql.get<{ last?: number }>(newest, run))!;
        for (const [i, event] of events.entries()) {
          yield* sql.run("INSERT INTO events VALUES (?, ?, ?)", run, last + i + 1, event);
        }
      }),

    async after(run, number, limit): Promise<string[]> {
      const select = "SELECT event FROM events WHERE run = ? AND number > ? ORDER BY number LIMIT ?";
      return (await db.read((sql) => sql.all<{ event: string }>(select, run, number, limit))).map(({ event }) => event);
    },
  };
}
