/** Tests that run against SQLite and against PostgreSQL. */

import { StoreOnDemand } from "../../lib/bridge/store/opening.ts";
import type { NewRun, Store } from "../../lib/bridge/store/store.ts";
import { openProject } from "../../lib/project/project.ts";
import { type Database, freshDatabase, NO_POSTGRES } from "./postgres.ts";
import type { Files } from "./project.ts";

/** The test gets an empty database, or nothing for SQLite. */
export function onBothStores(name: string, test: (database: Database | undefined) => void | Promise<void>) {
  Deno.test(`${name} (SQLite)`, () => test(undefined));
  onPostgres(`${name} (PostgreSQL)`, test);
}

export function onPostgres(name: string, test: (database: Database) => void | Promise<void>) {
  Deno.test({ name, ignore: NO_POSTGRES, fn: () => test(freshDatabase()) });
}

/** The files of a project that keeps its runs there. */
export function storedIn(database: Database | undefined, files: Files = {}): Files {
  return database ? { ...files, ".env": `${database.dotenv}${files[".env"] ?? ""}` } : files;
}

/** As another process would have it. */
export async function storeOf(root: string): Promise<Store & AsyncDisposable> {
  const store = await new StoreOnDemand(await openProject(root)).open();
  let closed: Promise<void> | undefined;
  const close = () => closed ??= store.close();
  return { ...store, close, [Symbol.asyncDispose]: close };
}

/** For a test that executes none. */
export function aRun(): NewRun {
  return { id: crypto.randomUUID(), agent: "job", kind: "run", start: "{}", image: { digest: "d", text: "" } };
}
