import type { Schedules, ScheduleState } from "../store.ts";
import type { Database, Query, Sql } from "./database.ts";
import type { Queue } from "./queue.ts";
import { enqueue } from "./runs.ts";

export function schedulesIn(db: Database, queue: Queue): Schedules {
  return {
    enrol: (name, timing) =>
      db.write(function* (sql) {
        yield* sql.run(
          `INSERT INTO schedules (name, timing, since) VALUES (?1, ?2, ?3)
           ON CONFLICT (name) DO UPDATE SET timing = ?2, since = ?3, last_run = NULL WHERE schedules.timing != ?2`,
          ...[name, timing, sql.now],
        );
        return (yield* states(sql, name))[0];
      }),

    list: () => db.read(states),

    fire: ({ name, timing, time, mostAtOnce }, run) =>
      db.writeDurably(function* (sql) {
        const turn = "UPDATE schedules SET since = ?1 WHERE name = ?2 AND timing = ?3 AND since < ?1 AND paused = 0";
        if ((yield* sql.run(turn, time, name, timing)) === 0) return "taken";
        const { open } = (yield* sql.get<{ open: number }>(
          "SELECT count(*) AS open FROM runs WHERE caller = ? AND status IN ('queued', 'running', 'waiting', 'in_doubt')",
          run.caller,
        ))!;
        if (open >= mostAtOnce) return "overlaps";
        yield* enqueue(sql, queue, run);
        yield* sql.run("UPDATE schedules SET last_run = ? WHERE name = ?", run.id, name);
        return "fired";
      }),

    async setPaused(name, isPaused): Promise<void> {
      const change = `UPDATE schedules SET paused = ?1, since = CASE WHEN since < ?2 THEN ?2 ELSE since END
        WHERE name = ?3 AND paused != ?1`;
      await db.writeDurably((sql) => sql.run(change, Number(isPaused), sql.now, name));
    },
  };
}

function* states(sql: Sql, name?: string): Query<ScheduleState[]> {
  const rows = yield* sql.all<Omit<ScheduleState, "isPaused"> & { paused: number }>(
    `SELECT name, timing, since, paused, last_run AS "lastRun" FROM schedules WHERE name = coalesce(?, name)
     ORDER BY name`,
    name,
  );
  return rows.map(({ paused, ...state }) => ({ ...state, isPaused: paused === 1 }));
}
