/** One connection to the file. A query is done when it returns, and the promise is for the interface's sake. */

import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { Failure } from "../../../base/diagnostic.ts";
import { systemReason } from "../../../project/reading.ts";
import { DiskFault } from "../../disk_fault.ts";
import { MIGRATIONS } from "./migrations.ts";

export const STORE_FILE = ".symbiont/symbi.db";

const BUSY_TIMEOUT_MS = 30_000;

type Parameters = readonly (SQLInputValue | undefined)[];

export class Database {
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
      MIGRATIONS.slice(version).forEach((migrate, i) =>
        this.#transaction(() => {
          migrate(connection);
          connection.exec(`PRAGMA user_version = ${version + i + 1}`);
        })
      );
    } catch (thrown) {
      connection.close();
      throw thrown;
    }
  }

  read<T>(queries: () => T): Promise<T> {
    return Promise.try(queries).catch((thrown) => Promise.reject(unusable(thrown)));
  }

  /** It survives the end of the process. */
  write<T>(queries: () => T): Promise<T> {
    return this.read(() => this.#transaction(queries));
  }

  /** It survives a power cut too, and so does all that was written before. */
  writeDurably<T>(queries: () => T): Promise<T> {
    return this.read(() => {
      this.#connection.exec("PRAGMA synchronous = FULL");
      try {
        return this.#transaction(queries);
      } finally {
        this.#connection.exec("PRAGMA synchronous = NORMAL");
      }
    });
  }

  /** A column that is null is left out. */
  all<Row>(sql: string, ...parameters: Parameters): Row[] {
    return this.#prepared(sql).all(...parameters.map((each) => each ?? null))
      .map((row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Row);
  }

  get<Row>(sql: string, ...parameters: Parameters): Row | undefined {
    return this.all<Row>(sql, ...parameters)[0];
  }

  /** Gives how many rows it changed. */
  run(sql: string, ...parameters: Parameters): number {
    return Number(this.#prepared(sql).run(...parameters.map((each) => each ?? null)).changes);
  }

  giveBackSpace(): void {
    this.#connection.exec("PRAGMA incremental_vacuum");
  }

  close(): void {
    this.#connection.close();
  }

  #prepared(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#connection.prepare(sql));
  }

  #transaction<T>(queries: () => T): T {
    this.#connection.exec("BEGIN IMMEDIATE");
    try {
      const result = queries();
      this.#connection.exec("COMMIT");
      return result;
    } finally {
      if (this.#connection.isTransaction) this.#connection.exec("ROLLBACK");
    }
  }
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

/** The bounds of the texts that begin with a prefix, for an index to be used. */
export function rangeOf(prefix: string): [from: string, to: string] {
  return [prefix, `${prefix}\u{10FFFF}`];
}
