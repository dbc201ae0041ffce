import type { Token, Tokens } from "../store.ts";
import type { Database } from "./database.ts";

export function tokensIn(db: Database): Tokens {
  async function read(select: string, ...parameters: string[]): Promise<Token[]> {
    const rows = await db.read((sql) => sql.all<{ token: string }>(select, ...parameters));
    return rows.map(({ token }) => JSON.parse(token));
  }

  return {
    async add(token, hash): Promise<boolean> {
      const insert = "INSERT INTO tokens VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
      return await db.writeDurably((sql) => sql.run(insert, token.name, hash, JSON.stringify(token))) > 0;
    },
    find: async (hash) => (await read("SELECT token FROM tokens WHERE hash = ?", hash))[0],
    list: () => read("SELECT token FROM tokens ORDER BY name"),
    revoke: async (name) => await db.writeDurably((sql) => sql.run("DELETE FROM tokens WHERE name = ?", name)) > 0,
  };
}
