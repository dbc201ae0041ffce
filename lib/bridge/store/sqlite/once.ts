import type { Actor, Key, KeyStanding, OnceKeys, Status } from "../store.ts";
import type { Database } from "./database.ts";
import type { Holders } from "./holders.ts";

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
  iif(status IS NULL, once.holder, runs.holder) AS holder FROM once LEFT JOIN runs ON id = run`;

export class SqliteOnceKeys implements OnceKeys {
  constructor(readonly db: Database, readonly holders: Holders) {}

  claim(key: Key, by: Actor, holding: readonly Key[]): Promise<KeyStanding | undefined> {
    return this.db.write(() => {
      const found = this.#claim(key, by);
      const mustWait = found?.standing === "busy" || found?.standing === "parked";
      const isStuck = mustWait && this.#awaitedBy(key).some((each) => holding.some((held) => nameOf(held) === each));
      for (const { agent, key: held } of holding) {
        const sql = "UPDATE once SET awaits = ? WHERE agent = ? AND key = ? AND run = ?";
        this.db.run(sql, mustWait && !isStuck ? nameOf(key) : undefined, agent, held, by.run);
      }
      return isStuck ? { ...found, standing: "deadlock" } : found;
    });
  }

  /** The key that its work waits for, then the one that the work of that waits for, and so on. */
  #awaitedBy(first: Key): string[] {
    const chain = new Set([nameOf(first)]);
    for (const name of chain) {
      const row = this.#row(JSON.parse(name));
      if (row?.awaits && row.value === undefined) chain.add(row.awaits);
    }
    return [...chain];
  }

  pin(key: Key, by: Actor): Promise<boolean> {
    return this.db.writeDurably(() => this.#claim(key, by) === undefined && this.#set(key, by, "pinned = ?", 1));
  }

  finish(key: Key, by: Actor, value: string): Promise<boolean> {
    return this.db.writeDurably(() => {
      const isOwn = this.#claim(key, by) === undefined && this.#set(key, by, "value = ?", value);
      if (isOwn) this.#wake(key);
      return isOwn;
    });
  }

  fail(key: Key, by: Actor, isInDoubt: boolean): Promise<void> {
    return this.db.write(() => {
      const row = this.#row(key);
      if (!row || !isBy(row, by) || row.value !== undefined) return;
      if (isInDoubt) this.#set(key, by, "failed = ?", 1);
      else this.#free(key);
    });
  }

  list(agent?: string): Promise<(Key & KeyStanding)[]> {
    return this.db.read(() =>
      this.db.all<Row>(`${ROWS} WHERE once.agent = coalesce(?, once.agent) ORDER BY once.agent, key`, agent)
        .flatMap((row) =>
          [this.#standing(row) ?? []].flat().map((each) => ({ agent: row.agent, key: row.key, ...each }))
        )
    );
  }

  clear(agent: string, key?: string): Promise<number> {
    return this.db.writeDurably(() => {
      const keys = this.db.all<Key>(
        "SELECT agent, key FROM once WHERE agent = ? AND key = coalesce(?, key)",
        agent,
        key,
      );
      for (const each of keys) this.#free(each);
      return keys.length;
    });
  }

  /** Whether to ask for it now could give anything but a reason to wait for long. */
  isSettled(key: Key): boolean {
    const row = this.#row(key);
    return !row || row.value !== undefined || !this.#standing(row);
  }

  /** Of a run that has ended. */
  freeUnpinned(run: string): void {
    const sql = "SELECT agent, key FROM once WHERE run = ? AND value IS NULL AND NOT pinned";
    for (const key of this.db.all<Key>(sql, run)) this.#free(key);
  }

  #claim(key: Key, by: Actor): KeyStanding | undefined {
    const row = this.#row(key);
    if (row && isBy(row, by)) return void this.#set(key, by, "failed = ?", 0);
    const standing = row && this.#standing(row);
    if (standing) return standing;
    const sql = "INSERT OR REPLACE INTO once (agent, key, run, step, holder) VALUES (?, ?, ?, ?, ?)";
    this.db.run(sql, key.agent, key.key, by.run, by.step, this.holders.own);
  }

  /** Undefined if it may be taken. */
  #standing({ run, value, pinned, failed, status, holder }: Row): KeyStanding | undefined {
    if (value !== undefined) return { standing: "done", value, run };
    if (failed) return { standing: "in_doubt", run };
    if (this.holders.isAlive(holder)) return { standing: "busy", run };
    const willGoOn = status === "waiting" || (pinned && (status === "queued" || status === "running"));
    return willGoOn ? { standing: "parked", run } : pinned ? { standing: "in_doubt", run } : undefined;
  }

  #row({ agent, key }: Key): Row | undefined {
    return this.db.get(`${ROWS} WHERE once.agent = ? AND key = ?`, agent, key);
  }

  #set({ agent, key }: Key, { run, step }: Actor, assignment: string, value: string | number): boolean {
    const sql = `UPDATE once SET ${assignment} WHERE agent = ? AND key = ? AND run = ? AND step = ?`;
    return this.db.run(sql, value, agent, key, run, step) > 0;
  }

  #free(key: Key): void {
    this.db.run("DELETE FROM once WHERE agent = ? AND key = ?", key.agent, key.key);
    this.#wake(key);
  }

  #wake({ agent, key }: Key): void {
    this.db.run(
      `UPDATE runs SET status = 'queued', due = ?, note = NULL
       WHERE status = 'waiting' AND id IN (SELECT run FROM awaited_keys WHERE agent = ? AND key = ?)`,
      ...[Date.now(), agent, key],
    );
  }
}

function nameOf({ agent, key }: Key): string {
  return JSON.stringify({ agent, key });
}

function isBy(row: Actor, { run, step }: Actor): boolean {
  return row.run === run && row.step === step;
}
