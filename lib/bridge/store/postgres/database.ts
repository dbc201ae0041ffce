/** Transactions on PostgreSQL. Each that writes is durable, since a worker acts on what it has been told is stored. */

import type { Db } from "pg-boss";
import { type Database, type Parameter, type Query, Sql, type Transaction, withoutNulls } from "../sql/database.ts";
import { sha256 } from "../../journal/canonical.ts";
import { codeOf, SCHEMA, unusable } from "./connection.ts";

/** A process that freezes in the middle of a transaction must not keep its locks. */
const LONGEST_IDLE = "15s";

const PREAMBLE = `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SET LOCAL search_path = ${SCHEMA};
  SET LOCAL idle_in_transaction_session_timeout = '${LONGEST_IDLE}';
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
  SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::float8 AS now`;

/** A deadlock, and a row that was deleted just as another came to refer to it. */
const WORTH_ANOTHER_TRY = ["40P01", "23503"];
const MOST_TRIES = 5;

/** The driver gives this type as text. */
const BIGINT = 20;

interface Result {
  readonly rows: Record<string, unknown>[];
  readonly rowCount: number;
  readonly fields: readonly { readonly name: string; readonly dataTypeID: number }[];
}

export class PostgresDatabase implements Database {
  /** From the monotonic clock to the database's. */
  #offset = Date.now() - performance.now();

  constructor(readonly url: URL, readonly pool: Db, readonly close: () => Promise<void>) {}

  now(): number {
    return Math.floor(performance.now() + this.#offset);
  }

  read<T>(queries: Transaction<T>): Promise<T> {
    return this.write(queries);
  }

  writeDurably<T>(queries: Transaction<T>): Promise<T> {
    return this.write(queries);
  }

  async write<T>(queries: (sql: PostgresSql) => Query<T>): Promise<T> {
    for (let tries = 1;; tries++) {
      try {
        return await this.#attempt(queries);
      } catch (thrown) {
        if (tries === MOST_TRIES || !WORTH_ANOTHER_TRY.includes(codeOf(thrown))) throw unusable(this.url, thrown);
      }
    }
  }

  async #attempt<T>(queries: (sql: PostgresSql) => Query<T>): Promise<T> {
    const { db, commit, rollback } = await this.pool.beginTransaction!();
    try {
      const askedAt = performance.now();
      const now = (await db.executeSql(PREAMBLE) as unknown as Result[]).at(-1)!.rows[0].now as number;
      // The clock was read between the question and the answer, so the offset moves only when it is shown to be wrong.
      this.#offset = Math.min(Math.max(this.#offset, now - performance.now()), now + 1 - askedAt);
      const query = queries(new PostgresSql(db, now));
      let step = query.next();
      while (!step.done) step = query.next(await step.value);
      await commit();
      return step.value;
    } catch (thrown) {
      await rollback();
      throw thrown;
    }
  }
}

export class PostgresSql extends Sql {
  /** `db` is for pg-boss. */
  constructor(readonly db: Db, readonly now: number) {
    super();
  }

  *all<Row>(statement: string, ...parameters: readonly Parameter[]): Query<Row[]> {
    const { rows, fields } = yield* this.#execute(statement, parameters);
    for (const row of rows) {
      for (const { name, dataTypeID } of fields) {
        const value = row[name];
        if (typeof value === "string") row[name] = dataTypeID === BIGINT ? Number(value) : unescaped(value);
      }
    }
    return rows.map(withoutNulls<Row>);
  }

  *run(statement: string, ...parameters: readonly Parameter[]): Query<number> {
    return (yield* this.#execute(statement, parameters)).rowCount;
  }

  locked<Row>(select: string, ...parameters: readonly Parameter[]): Query<Row | undefined> {
    return this.get(`${select} FOR NO KEY UPDATE`, ...parameters);
  }

  *lock(...name: readonly string[]): Query<void> {
    const number = BigInt(`0x${sha256(JSON.stringify([SCHEMA, ...name])).slice(0, 15)}`);
    yield* this.run("SELECT pg_advisory_xact_lock(?)", String(number));
  }

  indexedBy(): string {
    return "";
  }

  #execute(statement: string, parameters: readonly Parameter[]): Query<Result> {
    let count = 0;
    const text = statement.replace(/\?(\d*)/g, (_mark, number) => `$${number || ++count}`);
    const values = parameters.map((each) => typeof each === "string" ? escaped(each) : each);
    return awaited(this.db.executeSql(text, values) as Promise<Result>);
  }
}

export function* awaited<T>(promise: Promise<T>): Query<T> {
  return (yield promise) as T;
}

/** PostgreSQL's text cannot hold U+0000. It and U+0001 become pairs, which sort as they did. */
function escaped(text: string): string {
  return text.replaceAll("\x01", "\x01\x03").replaceAll("\0", "\x01\x02");
}

function unescaped(text: string): string {
  return text.replaceAll("\x01\x02", "\0").replaceAll("\x01\x03", "\x01");
}
