/** Which processes are alive. Each locks a file of its own, and the system lets go of that however the process ends. */

import { join } from "node:path";

export class Holders {
  readonly #id = crypto.randomUUID();
  #file?: Deno.FsFile;

  /** Without a folder there is no other process. */
  constructor(readonly folder?: string) {}

  /** This process. It is alive to the others from the first time that this is asked. */
  get own(): string {
    if (this.folder && !this.#file) {
      this.#file = Deno.openSync(join(this.folder, this.#id), { write: true, createNew: true });
      this.#file.lockSync(true);
    }
    return this.#id;
  }

  isAlive(holder: string | undefined): boolean {
    return holder === this.#id || (holder !== undefined && this.#isLocked(holder));
  }

  close(): void {
    this.#file?.close();
    if (this.#file) this.#isLocked(this.#id);
  }

  /** One that is not is removed. */
  #isLocked(holder: string): boolean {
    if (!this.folder || !/^[\da-f-]{36}$/.test(holder)) return false;
    try {
      using file = Deno.openSync(join(this.folder, holder));
      // A shared lock, so that two who ask at once do not take each other for the holder.
      if (!file.tryLockSync(false)) return true;
      Deno.removeSync(join(this.folder, holder));
    } catch (thrown) {
      if (!(thrown instanceof Deno.errors.NotFound)) throw thrown;
    }
    return false;
  }
}
