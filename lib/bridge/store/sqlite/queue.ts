/**
 * On one machine, the queue is the runs in the order that they are due, and the holder is the process. Each process
 * locks a file of its own, and the system lets go of that however the process ends.
 */

import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { atOnce, type Query, type Sql } from "../sql/database.ts";
import type { Queue } from "../sql/queue.ts";
import { unusable } from "./database.ts";

/** How soon a server sees what another process has queued or approved. */
const POLL_MS = 250;

export class SqliteQueue implements Queue {
  readonly held: Map<string, string> = new Map();
  readonly #id = crypto.randomUUID();
  #file?: Deno.FsFile;

  /** Without a folder there is no other process. */
  constructor(readonly folder?: string) {}

  schedule(): Query<void> {
    return atOnce(undefined);
  }

  hold(): Query<string> {
    return atOnce(this.#own);
  }

  *holdNext(sql: Sql): Query<{ run: string; holder: string } | undefined> {
    const next = yield* sql.get<{ id: string }>(
      "SELECT id FROM runs WHERE due <= ? ORDER BY due, rowid LIMIT 1",
      sql.now,
    );
    return next && !this.held.has(next.id) ? { run: next.id, holder: this.#own } : undefined;
  }

  own(): Promise<string> {
    return Promise.try(() => this.#own).catch((thrown) => Promise.reject(unusable(thrown)));
  }

  /** This process is alive to the others from the first time that this is asked. */
  get #own(): string {
    if (this.folder && !this.#file) {
      this.#file = Deno.openSync(join(this.folder, this.#id), { write: true, createNew: true });
      this.#file.lockSync(true);
    }
    return this.#id;
  }

  living(_sql: Sql, holders: readonly string[]): Query<Set<string>> {
    return atOnce(new Set(holders.filter((holder) => holder === this.#id || this.#isLocked(holder))));
  }

  sweep(): Promise<boolean> {
    return Promise.resolve(true);
  }

  whenDue(signal: AbortSignal): Promise<void> {
    return pause(POLL_MS, undefined, { signal }).catch(() => {});
  }

  close(): Promise<void> {
    return Promise.try(() => {
      this.#file?.close();
      if (this.#file) this.#isLocked(this.#id);
    }).catch((thrown) => Promise.reject(unusable(thrown)));
  }

  /** One that is not is removed. */
  #isLocked(holder: string): boolean {
    if (!this.folder || !/^[\da-f-]{36}$/.test(holder)) return false;
    try {
      using file = Deno.openSync(join(this.folder, holder));
      // A shared lock, so that two who ask at once do not take each other for the holder.
      if (!file.tryLockSync(false)) return true;
      Deno.removeSync(join(this.folder, holder));
    } catch (thrown) {
      if (!(thrown instanceof Deno.errors.NotFound)) throw thrown;
    }
    return false;
  }
}
