/**
 * The lines of all the journals of a process go to the database together, a batch at a time, since every machine must
 * take its turn at the chain. They are not fenced: a worker that has lost its run still says how its last call ended.
 */

import type { Query } from "../sql/database.ts";
import type { JournalLine, Journals } from "../store.ts";
import { awaited, type PostgresDatabase, type PostgresSql } from "./database.ts";

const AFTER_FAULT_MS = 1000;
const LARGEST_BATCH = 16 * 2 ** 20;

export class PostgresJournals implements Journals {
  readonly #unwritten: JournalLine[] = [];
  #written: Promise<unknown> = Promise.resolve();
  /** The write that has yet to begin. */
  #next?: Promise<void>;
  #retry?: ReturnType<typeof setTimeout>;
  #signer?: Promise<string>;

  constructor(readonly db: PostgresDatabase) {}

  signer(publicKey: string): Promise<string> {
    return this.#signer ??= this.db.write(function* (sql) {
      yield* sql.lock("signer");
      yield* sql.run("INSERT INTO signer SELECT ? WHERE NOT EXISTS (SELECT 1 FROM signer)", publicKey);
      return (yield* sql.get<{ key: string }>("SELECT public_key AS key FROM signer"))!.key;
    }).catch((thrown) => (this.#signer = undefined, Promise.reject(thrown)));
  }

  append(lines: readonly JournalLine[]): Promise<void> {
    for (const line of lines) this.#unwritten.push(line);
    if (this.#next) return this.#next;
    const next = this.#next = this.#written.then(() => this.#write());
    this.#written = next.catch(() => this.#retry = setTimeout(() => this.append([]), AFTER_FAULT_MS));
    return next;
  }

  async #write(): Promise<void> {
    this.#next = undefined;
    clearTimeout(this.#retry);
    for (let left = this.#unwritten.length; left > 0;) {
      let size = 0;
      const batch = this.#unwritten.slice(0, left).filter(({ line }) => (size += line.length) <= LARGEST_BATCH);
      await this.db.write((sql) => store(sql, batch));
      left -= this.#unwritten.splice(0, batch.length).length;
    }
  }

  /** Tries once more with what is left. */
  async close(): Promise<void> {
    this.append([]);
    await this.#written;
    clearTimeout(this.#retry);
  }

  async names(): Promise<string[]> {
    const select = "SELECT DISTINCT journal FROM journals ORDER BY journal";
    return (await this.db.read((sql) => sql.all<JournalLine>(select))).map(({ journal }) => journal);
  }

  read(journal: string): Promise<string> {
    return this.#joined("SELECT line FROM journals WHERE journal = ? ORDER BY number", journal);
  }

  chain(): Promise<string> {
    return this.#joined("SELECT line FROM chain ORDER BY number");
  }

  async #joined(select: string, ...parameters: string[]): Promise<string> {
    return (await this.db.read((sql) => sql.all<JournalLine>(select, ...parameters))).map(({ line }) => line).join("");
  }
}

/** A line may be there already, if a connection broke before it could say so. */
function* store(sql: PostgresSql, lines: readonly JournalLine[]): Query<void> {
  const { rows } = yield* awaited(sql.db.executeSql(
    `INSERT INTO journals SELECT * FROM unnest($1::text[], $2::integer[], $3::text[])
     ON CONFLICT DO NOTHING RETURNING journal, number`,
    (["journal", "number", "line"] as const).map((column) => lines.map((line) => line[column])),
  ));
  const begun = new Set(rows.flatMap(({ journal, number }) => number === 0 ? [journal] : []));
  if (begun.size === 0) return;
  yield* sql.lock("chain");
  const head = yield* sql.get<{ number: number; line: string }>("SELECT * FROM chain ORDER BY number DESC LIMIT 1");
  let last = head?.line;
  const links = lines.flatMap(({ journal, link }) => link && begun.has(journal) ? [last = link(last)] : []);
  yield* awaited(sql.db.executeSql(
    "INSERT INTO chain SELECT $1 + place, line FROM unnest($2::text[]) WITH ORDINALITY AS links (line, place)",
    [head?.number ?? 0, links],
  ));
}
