/** One connection to the file. A query is done when it returns, and the promise is for the interface's sake. */

import { DatabaseSync, type StatementSync } from "node:sqlite";
import { Failure } from "../../../base/diagnostic.ts";
import { systemReason } from "../../../project/reading.ts";
import { DiskFault } from "../../disk_fault.ts";
import {
  atOnce,
  type Database,
  type Parameter,
  type Query,
  Sql,
  type Transaction,
  withoutNulls,
} from "../sql/database.ts";
import { MIGRATIONS } from "./migrations.ts";

const STORE_FILE = ".symbiont/symbi.db";

const BUSY_TIMEOUT_MS = 30_000;

export class SqliteDatabase implements Database {
  readonly #connection: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  /** Only one process at a time may open it, since SQLite does not wait its turn to change a journal mode. */
  constructor(path: string) {
    const connection = this.#connection = new DatabaseSync(path);
    try {
      connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA foreign_keys = ON`);
      const version = Number(connection.prepare("PRAGMA user_version").get()!.user_version);
      if (version > MIGRATIONS.length) {
        const reason = `it has format version ${version}, and this symbi reads up to version ${MIGRATIONS.length}`;
        throw new DiskFault(
          "store",
          `Cannot use ${STORE_FILE}: ${reason}`,
          "A newer symbi wrote it. Upgrade to use it",
        );
      }
      if (version === 0) connection.exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
      connection.exec("PRAGMA synchronous = NORMAL");
      MIGRATIONS.slice(version).forEach(({ schema, fill }, i) =>
        this.#transaction(() => {
          connection.exec(schema);
          if (fill) this.#execute(fill);
          connection.exec(`PRAGMA user_version = ${version + i + 1}`);
        })
      );
    } catch (thrown) {
      connection.close();
      throw thrown;
    }
  }

  now(): number {
    return Date.now();
  }

  read<T>(queries: Transaction<T>): Promise<T> {
    return attempt(() => this.#execute(queries));
  }

  write<T>(queries: Transaction<T>): Promise<T> {
    return attempt(() => this.#transaction(() => this.#execute(queries)));
  }

  writeDurably<T>(queries: Transaction<T>): Promise<T> {
    return attempt(() => {
      this.#connection.exec("PRAGMA synchronous = FULL");
      try {
        return this.#transaction(() => this.#execute(queries));
      } finally {
        this.#connection.exec("PRAGMA synchronous = NORMAL");
      }
    });
  }

  giveBackSpace(): Promise<void> {
    return attempt(() => this.#connection.exec("PRAGMA incremental_vacuum"));
  }

  close(): Promise<void> {
    return attempt(() => this.#connection.close());
  }

  readonly #prepared = (text: string): StatementSync =>
    this.#statements.getOrInsertComputed(text, () => this.#connection.prepare(text));

  #execute<T>(queries: Transaction<T>): T {
    // No statement waits, so its first step is its last.
    return queries(new SqliteSql(this.#prepared)).next().value as T;
  }

  #transaction<T>(queries: () => T): T {
    this.#prepared("BEGIN IMMEDIATE").run();
    try {
      const result = queries();
      this.#prepared("COMMIT").run();
      return result;
    } finally {
      if (this.#connection.isTransaction) this.#connection.exec("ROLLBACK");
    }
  }
}

class SqliteSql extends Sql {
  readonly now = Date.now();

  constructor(readonly prepared: (statement: string) => StatementSync) {
    super();
  }

  all<Row>(statement: string, ...parameters: readonly Parameter[]): Query<Row[]> {
    return atOnce(this.prepared(statement).all(...parameters.map((each) => each ?? null)).map(withoutNulls<Row>));
  }

  run(statement: string, ...parameters: readonly Parameter[]): Query<number> {
    return atOnce(Number(this.prepared(statement).run(...parameters.map((each) => each ?? null)).changes));
  }

  locked<Row>(select: string, ...parameters: readonly Parameter[]): Query<Row | undefined> {
    return this.get(select, ...parameters);
  }

  lock(): Query<void> {
    return atOnce(undefined);
  }

  indexedBy(index: string): string {
    return `INDEXED BY ${index}`;
  }
}

function attempt<T>(act: () => T): Promise<T> {
  return Promise.try(act).catch((thrown) => Promise.reject(unusable(thrown)));
}

export function unusable(thrown: unknown): Failure {
  if (thrown instanceof Failure) return thrown;
  const reason = systemReason(thrown);
  const hint = /malformed|not a database/.test(reason)
    ? "Put a backup in its place. If you move it aside instead, its runs and the keys of once() are forgotten"
    : /is full|no space|I\/O error/.test(reason)
    ? "If the disk is full, make room on it"
    : undefined;
  return Object.assign(new DiskFault("store", `Cannot use ${STORE_FILE}: ${reason}`, hint), { cause: thrown });
}
