import type { Firing, NewRun, Schedules, ScheduleState } from "../store.ts";
import type { Database } from "./database.ts";
import type { SqliteRuns } from "./runs.ts";

export class SqliteSchedules implements Schedules {
  constructor(readonly db: Database, readonly runs: SqliteRuns) {}

  enrol(name: string, timing: string): Promise<ScheduleState> {
    return this.db.write(() => {
      this.db.run(
        `INSERT INTO schedules (name, timing, since) VALUES (?1, ?2, ?3)
         ON CONFLICT DO UPDATE SET timing = ?2, since = ?3, last_run = NULL WHERE timing != ?2`,
        ...[name, timing, Date.now()],
      );
      return this.#states(name)[0];
    });
  }

  list(): Promise<ScheduleState[]> {
    return this.db.read(() => this.#states());
  }

  #states(name?: string): ScheduleState[] {
    return this.db.all<Omit<ScheduleState, "isPaused"> & { paused: number }>(
      "SELECT name, timing, since, paused, last_run AS lastRun FROM schedules WHERE name = coalesce(?, name)",
      name,
    ).map(({ paused, ...state }) => ({ ...state, isPaused: paused === 1 }));
  }

  fire({ name, timing, time, mostAtOnce }: Firing, run: NewRun): Promise<"fired" | "overlaps" | "taken"> {
    const { db } = this;
    return db.writeDurably(() => {
      const turn = "UPDATE schedules SET since = ?1 WHERE name = ?2 AND timing = ?3 AND since < ?1 AND NOT paused";
      if (db.run(turn, time, name, timing) === 0) return "taken";
      const { open } = db.get<{ open: number }>(
        "SELECT count(*) AS open FROM runs WHERE caller = ? AND status IN ('queued', 'running', 'waiting', 'in_doubt')",
        run.caller,
      )!;
      if (open >= mostAtOnce) return "overlaps";
      this.runs.insert(run, "queued");
      db.run("UPDATE schedules SET last_run = ? WHERE name = ?", run.id, name);
      return "fired";
    });
  }

  async setPaused(name: string, isPaused: boolean): Promise<void> {
    const sql = "UPDATE schedules SET paused = ?1, since = max(since, ?2) WHERE name = ?3 AND paused != ?1";
    await this.db.writeDurably(() => this.db.run(sql, Number(isPaused), Date.now(), name));
  }
}
