/** A session's store, which is neither loaded nor made until something needs it. */

import type { Project } from "../../project/project.ts";
import { entryAt } from "../../project/reading.ts";
import { DATABASE_URL, readEnvironment } from "../environment.ts";
import { statePath } from "../state_folder.ts";
import type { Clock, SharedStore, Store } from "./store.ts";

export class StoreOnDemand {
  /** The store's once that has been opened, and until then this machine's. */
  clock: Clock = Date;
  #opened?: Promise<Store>;
  #address?: { readonly url?: string };

  constructor(readonly project: Project) {}

  /** It is read once, since a session cannot move from one store to another. */
  get #url(): string | undefined {
    if (this.project.switches.offline) return undefined;
    return (this.#address ??= { url: readEnvironment(this.project).get(DATABASE_URL) }).url;
  }

  /** Whether it is in PostgreSQL, and so has the journals and the memory too. */
  get isShared(): boolean {
    return this.#url !== undefined;
  }

  /** A test or a replay gets one of its own, in memory. After a failure, the next call tries again. */
  open(): Promise<Store> {
    return this.#opened ??= this.#load().then(
      (store) => this.clock = store,
      (thrown) => (this.#opened = undefined, Promise.reject(thrown)),
    );
  }

  /** For when it `isShared`. */
  openShared(): Promise<SharedStore> {
    return this.open() as Promise<SharedStore>;
  }

  async #load(): Promise<Store> {
    const { project } = this;
    if (this.#url !== undefined) return await (await import("./postgres/postgres.ts")).openPostgres(this.#url);
    return (await import("./sqlite/sqlite.ts")).openSqlite(project.switches.offline ? undefined : project);
  }

  get isThere(): boolean {
    return this.isShared || entryAt(statePath(this.project, "symbi.db")) !== undefined;
  }

  /** For looking, which should make nothing. If there is none, an empty one stands in. */
  async openIfThere(): Promise<Store> {
    if (this.#opened || this.isThere) return this.open();
    return (await import("./sqlite/sqlite.ts")).openSqlite();
  }

  async close(): Promise<void> {
    const opened = this.#opened;
    this.#opened = undefined;
    await (await opened?.catch(() => undefined))?.close();
  }
}
