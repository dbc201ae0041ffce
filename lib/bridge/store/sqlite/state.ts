import type { Actor, Key, State, StateEntry } from "../store.ts";
import type { Database } from "./database.ts";

export class SqliteState implements State {
  constructor(readonly db: Database) {}

  get(key: Key): Promise<StateEntry | undefined> {
    return this.db.read(() => this.#entry(key));
  }

  #entry({ agent, key }: Key): StateEntry | undefined {
    return this.db.get("SELECT * FROM state WHERE agent = ? AND key = ?", agent, key);
  }

  put({ agent, key }: Key, value: string | undefined, { run, step }: Actor, expected?: string): Promise<boolean> {
    const { db } = this;
    return db.write(() => {
      if (db.get("SELECT 1 FROM applied WHERE run = ? AND step = ?", run, step)) return true;
      if (expected !== undefined && expected !== (this.#entry({ agent, key })?.version ?? "")) return false;
      if (value === undefined) db.run("DELETE FROM state WHERE agent = ? AND key = ?", agent, key);
      else db.run("INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?)", agent, key, value, crypto.randomUUID());
      // Only a stored run can come to the same step again.
      db.run("INSERT INTO applied SELECT id, ? FROM runs WHERE id = ?", step, run);
      return true;
    });
  }

  keys(agent: string): Promise<string[]> {
    return this.db.read(() =>
      this.db.all<Key>("SELECT key FROM state WHERE agent = ? ORDER BY key", agent).map(({ key }) => key)
    );
  }

  list(agent?: string): Promise<StateEntry[]> {
    return this.db.read(() =>
      this.db.all("SELECT * FROM state WHERE agent = coalesce(?, agent) ORDER BY agent, key", agent)
    );
  }

  clear(agent: string, key?: string): Promise<number> {
    return this.db.writeDurably(() =>
      this.db.run("DELETE FROM state WHERE agent = ? AND key = coalesce(?, key)", agent, key)
    );
  }
}
