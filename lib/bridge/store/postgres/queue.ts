/**
 * Across machines, the queue is pg-boss's. A run that is due, or will be, has a job. To hold the run is to have that job
 * active, and the holder is the job's attempt. When an attempt's heartbeats stop, pg-boss offers the job again.
 *
 * Jobs are fetched, and not given to a handler, so that a job and its run change hands in one transaction.
 */

import { randomInt } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import type { PgBoss } from "pg-boss";
import type { Query } from "../sql/database.ts";
import type { Queue } from "../sql/queue.ts";
import { QUEUE_SCHEMA, unusable } from "./connection.ts";
import { awaited, type PostgresDatabase, type PostgresSql } from "./database.ts";

const RUNS = "runs";
/** A process that claims a key of `once` outside any stored run has a job here, for the sake of its heartbeats. */
const PROCESSES = "processes";
const CHANNEL = "symbi_due";

const BEAT_MS = 2000;
/** After so long without a heartbeat, a holder is taken for dead. */
const SILENCE_SECONDS = 20;
/** Nobody could send a heartbeat while the server was down, so for this long after its start nobody is. */
const GRACE_SECONDS = 10;
const SWEEP_MS = 1000;
/** For what falls due with no notice: the end of a wait, or the job of a holder that has died. */
const POLL_MS = 1000;

const LARGEST_INTEGER = 2 ** 31 - 1;
const LATEST_DATE = Date.UTC(9000, 0);

/** A job may be active, and may wait, for as long as pg-boss allows. */
const LASTING = { heartbeatSeconds: SILENCE_SECONDS, expireInSeconds: 14 * 86_400, retentionSeconds: LARGEST_INTEGER };

interface Attempt {
  readonly id: string;
  readonly retryCount: number;
}

export async function createQueues(boss: PgBoss): Promise<void> {
  await boss.createQueue(RUNS, { ...LASTING, retryLimit: LARGEST_INTEGER });
  await boss.createQueue(PROCESSES, { ...LASTING, retryLimit: 0, deleteAfterSeconds: 1 });
}

export class PostgresQueue implements Queue {
  readonly held: Map<string, string> = new Map();
  readonly #timer = setInterval(() => this.#beat().catch(() => {}), BEAT_MS);
  #own?: Promise<string>;
  #beating?: Promise<void>;
  #sweptAt = -Infinity;
  #listener?: Promise<{ close(): Promise<void> } | undefined>;
  #notice = new AbortController();

  constructor(readonly boss: PgBoss, readonly db: PostgresDatabase) {}

  *schedule(sql: PostgresSql, run: string, due: number | undefined): Query<void> {
    const id = yield* this.#replaceJob(sql, run, due !== undefined);
    if (due === undefined) return;
    const startAfter = due > sql.now ? new Date(Math.min(due, LATEST_DATE)) : undefined;
    yield* awaited(this.boss.send(RUNS, { run }, { id, startAfter, db: sql.db }));
    if (!startAfter) yield* sql.run(`NOTIFY ${CHANNEL}`);
  }

  *hold(sql: PostgresSql, run: string): Query<string> {
    return yield* this.#activeJob(sql, RUNS, yield* this.#replaceJob(sql, run, true), { run });
  }

  *holdNext(sql: PostgresSql): Query<{ run: string; holder: string } | undefined> {
    for (let job; ([job] = yield* awaited(this.boss.fetch<{ run: string }>(RUNS, { db: sql.db }))).length > 0;) {
      const { id, data: { run } } = job;
      if (yield* sql.locked("SELECT 1 FROM runs WHERE id = ? AND job = ?", run, id)) {
        return { run, holder: holderOf(job) };
      }
      // It has outlived its run.
      yield* awaited(this.boss.deleteJob(RUNS, id, { db: sql.db }));
    }
  }

  own(): Promise<string> {
    return this.#own ??= this.db.write((sql) => this.#activeJob(sql, PROCESSES, crypto.randomUUID(), {}))
      .catch((thrown) => (this.#own = undefined, Promise.reject(thrown)));
  }

  *living({ db }: PostgresSql, holders: readonly string[]): Query<Set<string>> {
    const select = `SELECT id, retry_count AS "retryCount" FROM ${QUEUE_SCHEMA}.job
      WHERE name = ANY($1) AND id = ANY($2) AND state = 'active'`;
    const { rows } = yield* awaited(db.executeSql(select, [[RUNS, PROCESSES], holders.map((h) => attemptOf(h).id)]));
    return new Set(rows.map(holderOf));
  }

  async sweep(): Promise<boolean> {
    if (performance.now() - this.#sweptAt < SWEEP_MS) return false;
    this.#sweptAt = performance.now();
    try {
      // A process that was cut off for a while is not to take itself for dead.
      await this.#beat();
      const { rows } = await this.db.pool.executeSql(
        `SELECT 1 FROM ${QUEUE_SCHEMA}.job WHERE now() < pg_postmaster_start_time() + interval '${GRACE_SECONDS}s'
         AND state = 'active' AND heartbeat_on < pg_postmaster_start_time() LIMIT 1`,
      );
      if (rows.length === 0) await this.boss.supervise();
      return true;
    } catch (thrown) {
      throw unusable(this.db.url, thrown);
    }
  }

  async whenDue(signal: AbortSignal): Promise<void> {
    const notify = () => this.#notice.abort();
    this.#listener ??= this.db.pool.listen!(CHANNEL, notify, notify).catch(() => this.#listener = undefined);
    await pause(POLL_MS, undefined, { signal: AbortSignal.any([signal, this.#notice.signal]) }).catch(() => {});
    this.#notice = new AbortController();
  }

  /** If the database cannot be told, the silence tells it. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    await (await this.#listener)?.close();
    try {
      await this.#beating;
      if (this.held.size > 0) await this.boss.fail(RUNS, Array.from(this.held.values(), attemptOf));
      if (this.#own) await this.boss.deleteJob(PROCESSES, attemptOf(await this.#own).id);
    } catch {
      return;
    }
  }

  /** Deletes the run's job, and gives the id that its next is to have. */
  *#replaceJob(sql: PostgresSql, run: string, hasNext: boolean): Query<string> {
    const next = crypto.randomUUID();
    const former = yield* sql.locked<{ job?: string }>("SELECT job FROM runs WHERE id = ?", run);
    if (former?.job) yield* awaited(this.boss.deleteJob(RUNS, former.job, { db: sql.db }));
    yield* sql.run("UPDATE runs SET job = ? WHERE id = ?", hasNext ? next : undefined, run);
    return next;
  }

  /** A job cannot be fetched by its id, so it is given a priority of its own. Nobody else can see it yet. */
  *#activeJob({ db }: PostgresSql, queue: string, id: string, data: object): Query<string> {
    const priority = randomInt(1, LARGEST_INTEGER);
    yield* awaited(this.boss.send(queue, data, { id, priority, db }));
    const [job] = yield* awaited(this.boss.fetch(queue, { minPriority: priority, maxPriority: priority, db }));
    if (job?.id !== id) throw new Error(`Its queue "${queue}" is paused`);
    return holderOf(job);
  }

  #beat(): Promise<void> {
    return this.#beating ??= this.#touch().finally(() => this.#beating = undefined);
  }

  async #touch(): Promise<void> {
    if (this.held.size > 0) await this.boss.touch(RUNS, Array.from(this.held.values(), attemptOf));
    const own = await this.#own;
    if (own && (await this.boss.touch(PROCESSES, attemptOf(own))).affected === 0) this.#own = undefined;
  }
}

function holderOf({ id, retryCount }: Attempt): string {
  return `${id} ${retryCount}`;
}

function attemptOf(holder: string): Attempt {
  const [id, retryCount] = holder.split(" ");
  return { id, retryCount: Number(retryCount) };
}
