/**
 * What the store asks of a database. Its transactions are written once, in SQL that SQLite and PostgreSQL both read.
 *
 * Each is a generator. On PostgreSQL it waits for every statement. On SQLite it never waits, so nothing else in the
 * process can come between its start and its end. SQLite lets one transaction write at a time and PostgreSQL any number,
 * so one that reads in order to write first takes a lock, which on SQLite is nothing.
 */

export type Query<T> = Generator<Promise<unknown>, T, unknown>;

export type Parameter = string | number | undefined;

/** It may be begun again, so it must change nothing outside the database. */
export type Transaction<T> = (sql: Sql) => Query<T>;

/** `fill` gives the rows that are there already what the new schema has room for. */
export interface Migration {
  readonly schema: string;
  readonly fill?: Transaction<void>;
}

/** Parameters are written `?` or `?1`. */
export abstract class Sql {
  /** When the transaction began, by the database's clock. */
  abstract readonly now: number;

  /** A column that is null is left out. */
  abstract all<Row>(statement: string, ...parameters: readonly Parameter[]): Query<Row[]>;

  /** Gives how many rows it changed. */
  abstract run(statement: string, ...parameters: readonly Parameter[]): Query<number>;

  /** As `get`, and nobody else changes the row until the transaction ends. */
  abstract locked<Row>(select: string, ...parameters: readonly Parameter[]): Query<Row | undefined>;

  /** For what may have no row. Whoever locks the same name waits until the transaction ends. */
  abstract lock(...name: readonly string[]): Query<void>;

  /** To follow a table's name, where SQLite would choose a worse index. */
  abstract indexedBy(index: string): string;

  *get<Row>(statement: string, ...parameters: readonly Parameter[]): Query<Row | undefined> {
    return (yield* this.all<Row>(statement, ...parameters))[0];
  }
}

/** What fails is a `DiskFault`. */
export interface Database {
  now(): number;
  read<T>(queries: Transaction<T>): Promise<T>;
  /** It survives the end of the process. */
  write<T>(queries: Transaction<T>): Promise<T>;
  /** It survives a power cut too, and so does all that was written before. */
  writeDurably<T>(queries: Transaction<T>): Promise<T>;
  /** After much has been deleted. */
  giveBackSpace?(): Promise<void>;
  close(): Promise<void>;
}

/** For what needs no wait. */
// deno-lint-ignore require-yield
export function* atOnce<T>(value: T): Query<T> {
  return value;
}

export function withoutNulls<Row>(row: object): Row {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null)) as Row;
}

/** The bounds of the texts that begin with a prefix, for an index to be used. */
export function rangeOf(prefix: string): [from: string, to: string] {
  return [prefix, `${prefix}\u{10FFFF}`];
}
