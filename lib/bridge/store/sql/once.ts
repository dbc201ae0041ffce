import type { Actor, Key, KeyStanding, OnceKeys, Status } from "../store.ts";
import type { Database, Query, Sql } from "./database.ts";
import { fence, isAlive, type Queue, wake } from "./queue.ts";

interface Row extends Key, Actor {
  readonly pinned: number;
  readonly failed: number;
  readonly value?: string;
  readonly awaits?: string;
  /** Of its run if that is stored, and else of the process that claimed it. */
  readonly holder?: string;
  readonly status?: Status;
}

const ROWS = `SELECT once.agent, key, run, step, pinned, failed, value, awaits, status,
  CASE WHEN status IS NULL THEN once.holder ELSE runs.holder END AS holder FROM once LEFT JOIN runs ON id = run`;

export function onceKeysIn(db: Database, queue: Queue): OnceKeys {
  /** For a transaction that may claim a key. */
  async function asClaimant<T>(
    write: "write" | "writeDurably",
    by: Actor,
    act: (keys: Keys, holder: string) => Query<T>,
  ): Promise<T> {
    await queue.sweep();
    const holder = queue.held.get(by.run) ?? await queue.own();
    return db[write](function* (sql) {
      yield* fence(sql, queue, by.run);
      return yield* act(new Keys(sql, queue), holder);
    });
  }

  return {
    claim: (key, by, holding) =>
      asClaimant("write", by, function* (keys, holder) {
        const found = yield* keys.claim(key, by, holder);
        const mustWait = found?.standing === "busy" || found?.standing === "parked";
        const isStuck = mustWait && (yield* keys.waitsForAny(key, holding));
        for (const held of holding) yield* keys.setAwaited(held, by, mustWait && !isStuck ? key : undefined);
        return isStuck ? { ...found, standing: "deadlock" } : found;
      }),

    pin: (key, by) =>
      asClaimant("writeDurably", by, function* (keys, holder) {
        return !(yield* keys.claim(key, by, holder)) && (yield* keys.set(key, by, "pinned", 1));
      }),

    finish: (key, by, value) =>
      asClaimant("writeDurably", by, function* (keys, holder) {
        const isOwn = !(yield* keys.claim(key, by, holder)) && (yield* keys.set(key, by, "value", value));
        if (isOwn) yield* keys.wakeWaiting(key);
        return isOwn;
      }),

    fail: (key, by, isInDoubt) =>
      db.write(function* (sql) {
        yield* fence(sql, queue, by.run);
        const keys = new Keys(sql, queue);
        const row = yield* keys.lock(key);
        if (!row || !isBy(row, by) || row.value !== undefined) return;
        yield* isInDoubt ? keys.set(key, by, "failed", 1) : keys.free(key);
      }),

    async list(agent): Promise<(Key & KeyStanding)[]> {
      await queue.sweep();
      return db.read(function* (sql) {
        const [keys, found] = [new Keys(sql, queue), [] as (Key & KeyStanding)[]];
        const select = `${ROWS} WHERE once.agent = coalesce(?, once.agent) ORDER BY once.agent, key`;
        for (const row of yield* sql.all<Row>(select, agent)) {
          const standing = yield* keys.standing(row);
          if (standing) found.push({ agent: row.agent, key: row.key, ...standing });
        }
        return found;
      });
    },

    clear: (agent, key) =>
      db.writeDurably(function* (sql) {
        const test = "agent = ?1 AND key = coalesce(?2, key)";
        const count = yield* sql.run(`DELETE FROM once WHERE ${test}`, agent, key);
        const waiting = yield* sql.all<{ run: string }>(`SELECT run FROM awaited_keys WHERE ${test}`, agent, key);
        for (const { run } of waiting) yield* wake(sql, queue, run);
        return count;
      }),
  };
}

/** Within one transaction. A key is locked before it is changed. */
export class Keys {
  constructor(readonly sql: Sql, readonly queue: Queue) {}

  *lock(key: Key): Query<Row | undefined> {
    yield* this.sql.lock("once", key.agent, key.key);
    // Clearing may take more keys than there can be locks with names, so it goes by the rows.
    const isThere = yield* this.sql.locked("SELECT 1 FROM once WHERE agent = ? AND key = ?", key.agent, key.key);
    return isThere ? yield* this.#row(key) : undefined;
  }

  *claim(key: Key, by: Actor, holder: string): Query<KeyStanding | undefined> {
    const row = yield* this.lock(key);
    if (row && isBy(row, by)) return void (row.failed && (yield* this.set(key, by, "failed", 0)));
    const standing = row && (yield* this.standing(row));
    if (standing) return standing;
    if (row) yield* this.#delete(key);
    const insert = "INSERT INTO once (agent, key, run, step, holder) VALUES (?, ?, ?, ?, ?)";
    yield* this.sql.run(insert, key.agent, key.key, by.run, by.step, holder);
  }

  /** Undefined if it may be taken. */
  *standing({ run, value, pinned, failed, status, holder }: Row): Query<KeyStanding | undefined> {
    if (value !== undefined) return { standing: "done", value, run };
    if (failed) return { standing: "in_doubt", run };
    if (yield* isAlive(this.sql, this.queue, holder)) return { standing: "busy", run };
    const willGoOn = status === "waiting" || (pinned && (status === "queued" || status === "running"));
    return willGoOn ? { standing: "parked", run } : pinned ? { standing: "in_doubt", run } : undefined;
  }

  /** Whether to ask for it now could give anything but a reason to wait for long. */
  *isSettled(key: Key): Query<boolean> {
    const row = yield* this.lock(key);
    return !row || row.value !== undefined || !(yield* this.standing(row));
  }

  /** Whether the work of the first waits for one of those, or for a key whose work does, and so on. */
  *waitsForAny(first: Key, keys: readonly Key[]): Query<boolean> {
    if (keys.length === 0) return false;
    // Of two that wait for each other, only one is to give up.
    yield* this.sql.lock("once waits");
    const chain = new Set([nameOf(first)]);
    for (const name of chain) {
      const row = yield* this.#row(JSON.parse(name));
      if (row?.awaits && row.value === undefined) chain.add(row.awaits);
    }
    return keys.some((key) => chain.has(nameOf(key)));
  }

  setAwaited({ agent, key }: Key, { run }: Actor, awaited: Key | undefined): Query<number> {
    const change = "UPDATE once SET awaits = ? WHERE agent = ? AND key = ? AND run = ?";
    return this.sql.run(change, awaited && nameOf(awaited), agent, key, run);
  }

  *set({ agent, key }: Key, { run, step }: Actor, column: keyof Row, value: string | number): Query<boolean> {
    const change = `UPDATE once SET ${column} = ? WHERE agent = ? AND key = ? AND run = ? AND step = ?`;
    return (yield* this.sql.run(change, value, agent, key, run, step)) > 0;
  }

  /** Of a run that has ended. */
  *freeUnpinned(run: string): Query<void> {
    const select = "SELECT agent, key FROM once WHERE run = ? AND value IS NULL AND pinned = 0";
    for (const key of yield* this.sql.all<Key>(select, run)) {
      if ((yield* this.lock(key))?.run === run) yield* this.free(key);
    }
  }

  *free(key: Key): Query<void> {
    yield* this.#delete(key);
    yield* this.wakeWaiting(key);
  }

  *wakeWaiting({ agent, key }: Key): Query<void> {
    const select = "SELECT run FROM awaited_keys WHERE agent = ? AND key = ?";
    for (const { run } of yield* this.sql.all<{ run: string }>(select, agent, key)) {
      yield* wake(this.sql, this.queue, run);
    }
  }

  #row({ agent, key }: Key): Query<Row | undefined> {
    return this.sql.get(`${ROWS} WHERE once.agent = ? AND key = ?`, agent, key);
  }

  #delete({ agent, key }: Key): Query<number> {
    return this.sql.run("DELETE FROM once WHERE agent = ? AND key = ?", agent, key);
  }
}

function nameOf({ agent, key }: Key): string {
  return JSON.stringify({ agent, key });
}

function isBy(row: Actor, { run, step }: Actor): boolean {
  return row.run === run && row.step === step;
}
