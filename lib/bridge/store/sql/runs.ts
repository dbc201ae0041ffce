import { LostRun } from "../../disk_fault.ts";
import {
  hasEnded,
  type NewRun,
  type Release,
  type Runs,
  type RunSummary,
  type Status,
  type StoredRun,
  type Topic,
} from "../store.ts";
import type { Database, Query, Sql } from "./database.ts";
import { excerptOf, keepEndingWords, keepStartWords, listRuns, SUMMARY, tallyRuns } from "./listing.ts";
import { Keys } from "./once.ts";
import { fence, type Queue } from "./queue.ts";
import { pruneThreads } from "./threads.ts";

const ENDED = "('completed', 'failed', 'cancelled')";
const IS_NOT_OVER = "status NOT IN ('completed', 'cancelled')";

/** Other processes wait while a transaction lasts. */
const PRUNED_AT_ONCE = 500;

/** For so long, one answer serves all the runs that ask whether they are wanted. */
const WANTED_MS = 100;

/** A process that has lost a run cannot take it again until it has stopped executing it. */
const STOPPING_MS = 1000;

export function runsIn(db: Database, queue: Queue): Runs {
  /** By run, the first batch of steps that may or may not be stored, since a connection broke before it said. */
  const unconfirmed = new Map<string, number>();
  let cancelled: { askedAt: number; runs: Promise<{ id: string }[]> } | undefined;

  /** The runs of processes that have died go back in the queue. */
  async function recover(): Promise<void> {
    if (!await queue.sweep()) return;
    const dead = await db.read(function* (sql) {
      const rows = yield* sql.all<{ holder: string }>("SELECT DISTINCT holder FROM runs WHERE holder IS NOT NULL");
      const holders = rows.map(({ holder }) => holder);
      return new Set(holders).difference(yield* queue.living(sql, holders));
    });
    for (const holder of dead) {
      await db.write(function* (sql) {
        yield* sql.run(
          "UPDATE runs SET status = 'queued', due = created, note = 'Its process ended' WHERE holder = ? AND status = 'running'",
          holder,
        );
        yield* sql.run("UPDATE runs SET holder = NULL WHERE holder = ?", holder);
      });
    }
  }

  function* takeNext(sql: Sql): Query<{ run: string; holder: string } | undefined> {
    for (let next; (next = yield* queue.holdNext(sql));) {
      const isStopping = queue.held.has(next.run);
      if (!isStopping && (yield* begin(sql, next.run, next.holder))) return next;
      yield* queue.schedule(sql, next.run, isStopping ? sql.now + STOPPING_MS : undefined);
    }
  }

  function* statusOfHeld(sql: Sql, id: string): Query<Status> {
    const status = yield* fence(sql, queue, id);
    if (!status) throw new LostRun(id);
    return status;
  }

  function* release(sql: Sql, id: string, ending: Release): Query<Status> {
    const [{ status, note, retries, result, error, awaits = [] }, keys] = [ending, new Keys(sql, queue)];
    if ((yield* statusOfHeld(sql, id)) === "cancelled") {
      yield* sql.run("UPDATE runs SET holder = NULL WHERE id = ?", id);
      yield* queue.schedule(sql, id, undefined);
      yield* keys.freeUnpinned(id);
      return "cancelled";
    }
    // It may have been settled since the run last looked.
    const isReady = status === "waiting" && (yield* isAnySettled(keys, awaits));
    const due = isReady ? sql.now : ending.due;
    yield* sql.run(
      "UPDATE runs SET status = ?, due = ?, note = ?, retries = coalesce(?, retries), holder = NULL, updated = ? WHERE id = ?",
      ...[isReady ? "queued" : status, due, note, retries, sql.now, id],
    );
    yield* queue.schedule(sql, id, due);
    for (const topic of awaits) {
      if (!("key" in topic)) continue;
      yield* sql.run("INSERT INTO awaited_keys VALUES (?, ?, ?) ON CONFLICT DO NOTHING", id, topic.agent, topic.key);
    }
    if (result ?? error) {
      yield* sql.run("INSERT INTO endings VALUES (?, ?, ?)", id, result, error && JSON.stringify(error));
    }
    yield* keepEndingWords(sql, id, error?.message ?? result ?? note);
    if (hasEnded(status)) yield* keys.freeUnpinned(id);
    return isReady ? "queued" : status;
  }

  return {
    async add(run, status): Promise<void> {
      if (status === "queued") return db.writeDurably((sql) => enqueue(sql, queue, run));
      const holder = await db.write(function* (sql) {
        yield* insert(sql, run);
        const holder = yield* queue.hold(sql, run.id);
        yield* begin(sql, run.id, holder);
        return holder;
      });
      queue.held.set(run.id, holder);
    },

    async list(query): Promise<RunSummary[]> {
      await recover();
      return listRuns(db, query);
    },

    tallies: (period, step, agents) => tallyRuns(db, period, step, agents),

    async counts(): Promise<Partial<Record<Status, number>>> {
      await recover();
      const select = "SELECT status, count(*) AS count FROM runs GROUP BY status";
      const rows = await db.read((sql) => sql.all<{ status: Status; count: number }>(select));
      return Object.fromEntries(rows.map(({ status, count }) => [status, count]));
    },

    summary: (id) => db.read((sql) => sql.get(`SELECT ${SUMMARY} FROM runs WHERE id = ?`, id)),

    async get(id): Promise<StoredRun | undefined> {
      const select = `SELECT ${SUMMARY}, image, start, result, error FROM runs JOIN starts ON starts.run = id
        LEFT JOIN endings ON endings.run = id WHERE id = ?`;
      const row = await db.read((sql) => sql.get<StoredRun & { error?: string }>(select, id));
      return row && { ...row, error: row.error && JSON.parse(row.error) };
    },

    async take(id): Promise<boolean> {
      await recover();
      const holder = !queue.held.has(id) && await db.write(function* (sql) {
        if (!(yield* sql.locked(`SELECT 1 FROM runs WHERE id = ? AND holder IS NULL AND ${IS_NOT_OVER}`, id))) return;
        const holder = yield* queue.hold(sql, id);
        yield* begin(sql, id, holder);
        return holder;
      });
      if (holder) queue.held.set(id, holder);
      return Boolean(holder);
    },

    async takeDue(): Promise<string | undefined> {
      await recover();
      // An idle server takes no lock.
      if (!await db.read((sql) => sql.get("SELECT 1 FROM runs WHERE due <= ? LIMIT 1", sql.now))) return undefined;
      const next = await db.write(takeNext);
      if (next) queue.held.set(next.run, next.holder);
      return next?.run;
    },

    whenDue: (signal) => queue.whenDue(signal),

    async imageOf(id): Promise<string> {
      const select = "SELECT text FROM images JOIN runs ON image = digest WHERE id = ?";
      return (await db.read((sql) => sql.get<{ text: string }>(select, id)))!.text;
    },

    async stepsOf(id): Promise<string[]> {
      const select = "SELECT entries FROM steps WHERE run = ? ORDER BY id";
      return (await db.read((sql) => sql.all<{ entries: string }>(select, id))).map(({ entries }) => entries);
    },

    async append(id, steps, isDurable): Promise<boolean> {
      const status = await db[isDurable ? "writeDurably" : "write"](function* (sql) {
        const status = yield* statusOfHeld(sql, id);
        if (unconfirmed.has(id)) yield* sql.run("DELETE FROM steps WHERE run = ? AND id >= ?", id, unconfirmed.get(id));
        const insert = "INSERT INTO steps (run, entries) VALUES (?, ?) RETURNING id";
        unconfirmed.getOrInsert(id, (yield* sql.get<{ id: number }>(insert, id, steps))!.id);
        return status;
      });
      unconfirmed.delete(id);
      return status === "running";
    },

    async isWanted(id): Promise<boolean> {
      if (!cancelled || performance.now() - cancelled.askedAt > WANTED_MS) {
        const runs = db.read((sql) =>
          sql.all<{ id: string }>(
            `SELECT id FROM runs ${sql.indexedBy("runs_held")} WHERE holder IS NOT NULL AND status = 'cancelled'`,
          )
        );
        cancelled = { askedAt: performance.now(), runs };
      }
      return !(await cancelled.runs).some((run) => run.id === id);
    },

    async release(id, ending): Promise<Status> {
      const forget = () => (queue.held.delete(id), unconfirmed.delete(id));
      try {
        const status = await db.write((sql) => release(sql, id, ending));
        forget();
        return status;
      } catch (thrown) {
        if (thrown instanceof LostRun) forget();
        throw thrown;
      }
    },

    cancel: (id) =>
      db.writeDurably(function* (sql) {
        const run = yield* sql.get<{ holder?: string }>(
          `UPDATE runs SET status = 'cancelled', due = NULL, note = NULL, updated = ?
           WHERE id = ? AND ${IS_NOT_OVER} RETURNING holder`,
          ...[sql.now, id],
        );
        if (!run) return false;
        if (run.holder === undefined) yield* queue.schedule(sql, id, undefined);
        yield* new Keys(sql, queue).freeUnpinned(id);
        return true;
      }),

    async prune(before): Promise<number> {
      let total = 0;
      for (let count = PRUNED_AT_ONCE; count === PRUNED_AT_ONCE; total += count) {
        count = await db.write((sql) => pruneSome(sql, before));
      }
      await db.write(function* (sql) {
        yield* pruneThreads(sql, before);
        if (total > 0) yield* sql.run("DELETE FROM images WHERE NOT EXISTS (SELECT 1 FROM runs WHERE image = digest)");
      });
      if (total > 0) await db.giveBackSpace?.();
      return total;
    },
  };
}

export function* enqueue(sql: Sql, queue: Queue, run: NewRun): Query<void> {
  yield* insert(sql, run);
  yield* queue.schedule(sql, run.id, sql.now);
}

function* insert(sql: Sql, run: NewRun): Query<void> {
  const { id, agent, kind, caller, start, input, image: { digest, text } } = run;
  if (!(yield* sql.get("SELECT 1 FROM images WHERE digest = ?", digest))) {
    yield* sql.run("INSERT INTO images VALUES (?, ?) ON CONFLICT DO NOTHING", digest, text);
  }
  yield* sql.run(
    `INSERT INTO runs (id, agent, kind, caller, status, created, updated, due, image, excerpt)
     VALUES (?1, ?2, ?3, ?4, 'queued', ?5, ?5, ?5, ?6, ?7)`,
    ...[id, agent, kind, caller, sql.now, digest, excerptOf(input)],
  );
  yield* sql.run("INSERT INTO starts VALUES (?, ?)", id, start);
  yield* keepStartWords(sql, run);
}

/** False if the run has ended for good. */
function* begin(sql: Sql, id: string, holder: string): Query<boolean> {
  const change = `UPDATE runs SET status = 'running', holder = ?, due = NULL, note = NULL, updated = ?
    WHERE id = ? AND ${IS_NOT_OVER}`;
  if ((yield* sql.run(change, holder, sql.now, id)) === 0) return false;
  for (const table of ["endings", "awaited_keys"]) yield* sql.run(`DELETE FROM ${table} WHERE run = ?`, id);
  return true;
}

function pruneSome(sql: Sql, before: number): Query<number> {
  // A run that has left a key in doubt is the only account of what was done.
  const old = `SELECT id FROM runs ${sql.indexedBy("runs_ended")} WHERE status IN ${ENDED} AND updated < ?1
    AND holder IS NULL AND id NOT IN (SELECT run FROM once WHERE value IS NULL) LIMIT ${PRUNED_AT_ONCE}`;
  // The time is tested again, for a run that was resumed while this waited for its row.
  return sql.run(`DELETE FROM runs WHERE id IN (${old}) AND updated < ?1`, before);
}

function* isAnySettled(keys: Keys, topics: readonly Topic[]): Query<boolean> {
  const open = "SELECT 1 FROM approvals WHERE id = ? AND verdict IS NULL";
  for (const topic of topics) {
    if ("key" in topic ? yield* keys.isSettled(topic) : !(yield* keys.sql.get(open, topic.approval))) return true;
  }
  return false;
}
