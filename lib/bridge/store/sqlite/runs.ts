import { Failure } from "../../../base/diagnostic.ts";
import type { NewRun, Release, Runs, RunSummary, Status, StoredRun, Topic } from "../store.ts";
import { type Database, rangeOf } from "./database.ts";
import type { Holders } from "./holders.ts";
import type { SqliteOnceKeys } from "./once.ts";

const SUMMARY = "id, agent, kind, status, created, updated, due, note, retries";
const ENDED = "('completed', 'failed', 'cancelled')";

/** Other processes wait while a transaction lasts. */
const PRUNED_AT_ONCE = 500;

export class SqliteRuns implements Runs {
  constructor(readonly db: Database, readonly holders: Holders, readonly once: SqliteOnceKeys) {}

  add(run: NewRun, status: "queued" | "running"): Promise<void> {
    return status === "queued"
      ? this.db.writeDurably(() => this.insert(run, status))
      : this.db.write(() => this.insert(run, status));
  }

  /** Inside a transaction. */
  insert({ id, agent, kind, start, image: { digest, text } }: NewRun, status: "queued" | "running"): void {
    const [{ db }, now] = [this, Date.now()];
    if (!db.get("SELECT 1 FROM images WHERE digest = ?", digest)) {
      db.run("INSERT INTO images VALUES (?, ?)", digest, text);
    }
    const [due, holder] = status === "queued" ? [now] : [undefined, this.holders.own];
    db.run(
      "INSERT INTO runs (id, agent, kind, status, created, updated, due, holder, image) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...[id, agent, kind, status, now, now, due, holder, digest],
    );
    db.run("INSERT INTO starts VALUES (?, ?)", id, start);
  }

  async list({ limit, status, prefix }: Parameters<Runs["list"]>[0]): Promise<RunSummary[]> {
    await this.#recover();
    const tests = [status && "status = ?", prefix !== undefined && "id >= ? AND id < ?"].filter(Boolean);
    const parameters = [...status ? [status] : [], ...prefix === undefined ? [] : rangeOf(prefix), limit];
    const sql = `SELECT ${SUMMARY} FROM runs WHERE ${tests.join(" AND ") || "true"} ORDER BY rowid DESC LIMIT ?`;
    return this.db.read(() => this.db.all(sql, ...parameters));
  }

  get(id: string): Promise<StoredRun | undefined> {
    return this.db.read(() => {
      const row = this.db.get<StoredRun & { error?: string }>(
        `SELECT ${SUMMARY}, image, start, result, error FROM runs JOIN starts ON starts.run = id
         LEFT JOIN endings ON endings.run = id WHERE id = ?`,
        id,
      );
      return row && { ...row, error: row.error && JSON.parse(row.error) };
    });
  }

  async take(id: string): Promise<boolean> {
    await this.#recover();
    return this.db.write(() => this.#hold(id));
  }

  async takeDue(): Promise<string | undefined> {
    const { db } = this;
    const next = () =>
      db.get<{ id: string }>("SELECT id FROM runs WHERE due <= ? ORDER BY due, rowid LIMIT 1", Date.now())?.id;
    await this.#recover();
    // An idle server takes no lock.
    if (await db.read(next) === undefined) return undefined;
    return db.write(() => [next()].find((id) => id !== undefined && this.#hold(id)));
  }

  #hold(id: string): boolean {
    const isTaken = this.db.run(
      `UPDATE runs SET status = 'running', holder = ?, due = NULL, note = NULL, updated = ?
       WHERE id = ? AND holder IS NULL AND status NOT IN ('completed', 'cancelled')`,
      ...[this.holders.own, Date.now(), id],
    ) > 0;
    if (isTaken) {
      for (const table of ["endings", "awaited_keys"]) this.db.run(`DELETE FROM ${table} WHERE run = ?`, id);
    }
    return isTaken;
  }

  /** The runs of processes that have died go back in the queue. */
  async #recover(): Promise<void> {
    const { db } = this;
    const holders = () => db.all<{ holder: string }>("SELECT DISTINCT holder FROM runs WHERE holder IS NOT NULL");
    for (const { holder } of await db.read(() => holders().filter(({ holder }) => !this.holders.isAlive(holder)))) {
      await db.write(() => {
        db.run(
          "UPDATE runs SET status = 'queued', due = created, note = 'Its process ended' WHERE holder = ? AND status = 'running'",
          holder,
        );
        db.run("UPDATE runs SET holder = NULL WHERE holder = ?", holder);
      });
    }
  }

  imageOf(id: string): Promise<string> {
    const sql = "SELECT text FROM images JOIN runs ON image = digest WHERE id = ?";
    return this.db.read(() => this.db.get<{ text: string }>(sql, id)!.text);
  }

  stepsOf(id: string): Promise<string[]> {
    const sql = "SELECT entries FROM steps WHERE run = ? ORDER BY id";
    return this.db.read(() => this.db.all<{ entries: string }>(sql, id).map(({ entries }) => entries));
  }

  append(id: string, steps: string, isDurable: boolean): Promise<boolean> {
    return this.db[isDurable ? "writeDurably" : "write"](() => {
      const isWanted = this.#statusOfHeld(id) === "running";
      this.db.run("INSERT INTO steps (run, entries) VALUES (?, ?)", id, steps);
      return isWanted;
    });
  }

  isWanted(id: string): Promise<boolean> {
    return this.db.read(() => this.#statusOfHeld(id) === "running");
  }

  #statusOfHeld(id: string): Status {
    const row = this.db.get<{ status: Status }>(
      "SELECT status FROM runs WHERE id = ? AND holder = ?",
      id,
      this.holders.own,
    );
    if (!row) throw new Failure("store", `This process no longer holds the run ${id}`);
    return row.status;
  }

  release(id: string, { status, due, note, retries, result, error, awaits = [] }: Release): Promise<Status> {
    const [{ db }, now] = [this, Date.now()];
    return db.write(() => {
      if (this.#statusOfHeld(id) === "cancelled") {
        db.run("UPDATE runs SET holder = NULL WHERE id = ?", id);
        this.once.freeUnpinned(id);
        return "cancelled";
      }
      // It may have been settled since the run last looked.
      const isReady = status === "waiting" && awaits.some((topic) => this.#isSettled(topic));
      db.run(
        "UPDATE runs SET status = ?, due = ?, note = ?, retries = coalesce(?, retries), holder = NULL, updated = ? WHERE id = ?",
        ...[isReady ? "queued" : status, isReady ? now : due, note, retries, now, id],
      );
      for (const topic of awaits) {
        if ("key" in topic) db.run("INSERT OR IGNORE INTO awaited_keys VALUES (?, ?, ?)", id, topic.agent, topic.key);
      }
      if (result ?? error) db.run("INSERT INTO endings VALUES (?, ?, ?)", id, result, error && JSON.stringify(error));
      if (ENDED.includes(status)) this.once.freeUnpinned(id);
      return isReady ? "queued" : status;
    });
  }

  #isSettled(topic: Topic): boolean {
    return "key" in topic
      ? this.once.isSettled(topic)
      : !this.db.get("SELECT 1 FROM approvals WHERE id = ? AND verdict IS NULL", topic.approval);
  }

  cancel(id: string): Promise<boolean> {
    return this.db.writeDurably(() => {
      const isCancelled = this.db.run(
        `UPDATE runs SET status = 'cancelled', due = NULL, note = NULL, updated = ?
         WHERE id = ? AND status NOT IN ('completed', 'cancelled')`,
        ...[Date.now(), id],
      ) > 0;
      if (isCancelled) this.once.freeUnpinned(id);
      return isCancelled;
    });
  }

  async prune(before: number): Promise<number> {
    const { db } = this;
    // A run that has left a key in doubt is the only account of what was done.
    const old = `SELECT id FROM runs INDEXED BY runs_ended WHERE status IN ${ENDED} AND updated < ?1 AND holder IS NULL
      AND id NOT IN (SELECT run FROM once WHERE value IS NULL) LIMIT ${PRUNED_AT_ONCE}`;
    let [total, count] = [0, 0];
    do total += count = await db.write(() => db.run(`DELETE FROM runs WHERE id IN (${old})`, before)); while (
      count === PRUNED_AT_ONCE
    );
    await db.write(() => {
      db.run("DELETE FROM threads WHERE updated < ? AND turn IS NULL", before);
      if (total === 0) return;
      db.run("DELETE FROM images WHERE NOT EXISTS (SELECT 1 FROM runs WHERE image = digest)");
      db.giveBackSpace();
    });
    return total;
  }
}
