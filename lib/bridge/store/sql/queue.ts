/** Which run is next, and who holds it. This is where the two stores differ. */

import { LostRun } from "../../disk_fault.ts";
import type { Status } from "../store.ts";
import type { Query, Sql } from "./database.ts";

/** A holder is a name for whoever has a run or a key, by which others can ask whether they still live. */
export interface Queue {
  /** The runs that this process is executing, each with its holder. It may have lost some of them. */
  readonly held: Map<string, string>;
  /** The run is held by nobody, and is due then or not at all. */
  schedule(sql: Sql, run: string, due: number | undefined): Query<void>;
  /** Takes that run out of the queue, and gives its holder. */
  hold(sql: Sql, run: string): Query<string>;
  holdNext(sql: Sql): Query<{ run: string; holder: string } | undefined>;
  /** The holder of what this process does outside any stored run. */
  own(): Promise<string>;
  living(sql: Sql, holders: readonly string[]): Query<Set<string>>;
  /** Brings what `living` says up to date. False if that was done a moment ago. */
  sweep(): Promise<boolean>;
  whenDue(signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/**
 * Comes first in whatever a run writes. Throws unless this process holds the run, and keeps it from being taken until
 * the transaction ends. A run that is not stored has no status, and cannot be lost.
 */
export function* fence(sql: Sql, { held }: Queue, run: string): Query<Status | undefined> {
  const row = yield* sql.locked<{ status: Status; holder?: string }>(
    "SELECT status, holder FROM runs WHERE id = ?",
    run,
  );
  if (held.has(run) ? row?.holder !== held.get(run) : row) throw new LostRun(run);
  return row?.status;
}

export function* isAlive(sql: Sql, queue: Queue, holder: string | undefined): Query<boolean> {
  return holder !== undefined && (yield* queue.living(sql, [holder])).has(holder);
}

/** What the run waited for has come. */
export function* wake(sql: Sql, queue: Queue, run: string): Query<void> {
  const change = "UPDATE runs SET status = 'queued', due = ?, note = NULL WHERE status = 'waiting' AND id = ?";
  if (yield* sql.run(change, sql.now, run)) yield* queue.schedule(sql, run, sql.now);
}
