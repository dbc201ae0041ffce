/** A session's store, which is neither loaded nor made until something needs it. */

import type { Project } from "../../project/project.ts";
import { entryAt } from "../../project/reading.ts";
import { statePath } from "../state_folder.ts";
import type { Store } from "./store.ts";

export class StoreOnDemand {
  #opened?: Promise<Store>;

  constructor(readonly project: Project) {}

  /** A test or a replay gets one of its own, in memory. After a failure, the next call tries again. */
  open(): Promise<Store> {
    return this.#opened ??= import("./sqlite/sqlite.ts")
      .then(({ openSqlite }) => openSqlite(this.project.switches.offline ? undefined : this.project))
      .catch((thrown) => (this.#opened = undefined, Promise.reject(thrown)));
  }

  get isThere(): boolean {
    return entryAt(statePath(this.project, "symbi.db")) !== undefined;
  }

  /** For looking, which should make nothing. */
  async openIfThere(): Promise<Store> {
    if (this.#opened || this.isThere) return this.open();
    return this.#opened = Promise.resolve((await import("./sqlite/sqlite.ts")).openSqlite());
  }

  async close(): Promise<void> {
    const opened = this.#opened;
    this.#opened = undefined;
    await (await opened?.catch(() => undefined))?.close();
  }
}
