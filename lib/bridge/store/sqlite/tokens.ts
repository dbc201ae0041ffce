import type { Token, Tokens } from "../store.ts";
import type { Database } from "./database.ts";

export class SqliteTokens implements Tokens {
  constructor(readonly db: Database) {}

  add(token: Token, hash: string): Promise<boolean> {
    const sql = "INSERT OR IGNORE INTO tokens VALUES (?, ?, ?)";
    return this.db.writeDurably(() => this.db.run(sql, token.name, hash, JSON.stringify(token)) > 0);
  }

  async find(hash: string): Promise<Token | undefined> {
    return (await this.#read("SELECT token FROM tokens WHERE hash = ?", hash))[0];
  }

  list(): Promise<Token[]> {
    return this.#read("SELECT token FROM tokens ORDER BY name");
  }

  revoke(name: string): Promise<boolean> {
    return this.db.writeDurably(() => this.db.run("DELETE FROM tokens WHERE name = ?", name) > 0);
  }

  #read(sql: string, ...parameters: string[]): Promise<Token[]> {
    return this.db.read(() => this.db.all<{ token: string }>(sql, ...parameters).map(({ token }) => JSON.parse(token)));
  }
}
