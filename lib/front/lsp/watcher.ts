/** Watching the project's folders, for an editor that will not. */

import { join } from "node:path";
import { entryAt, orNone } from "../../project/reading.ts";

/** Each takes one of the system's watches, of which a user has only so many. */
const MOST_FOLDERS = 2000;

export class Watcher {
  #watcher?: Deno.FsWatcher;
  #folders = "";

  constructor(readonly changed: (paths: string[]) => void, readonly warn: (thrown: unknown) => void) {}

  /** One by one, since watching a whole tree would take in `.git` and `node_modules`. Call it when folders may have changed. */
  watch(roots: readonly string[]): void {
    const folders = [...roots];
    const watched: { path: string; born?: Date | null }[] = [];
    for (const path of folders) {
      const [entries] = watched.length < MOST_FOLDERS ? orNone(() => [[...Deno.readDirSync(path)]]) : [];
      // A folder that was removed and made again is another.
      if (entries) watched.push({ path, born: entryAt(path)?.birthtime });
      for (const { name, isDirectory } of entries ?? []) {
        if (isDirectory && !name.startsWith(".") && name !== "node_modules") folders.push(join(path, name));
      }
    }
    const identity = JSON.stringify(watched);
    if (identity === this.#folders) return;
    this.close();
    this.#folders = identity;
    this.#listen(watched.map(({ path }) => path)).catch(this.warn);
  }

  close(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
  }

  async #listen(folders: string[]): Promise<void> {
    if (folders.length === 0) return;
    for await (const { kind, paths } of this.#watcher = Deno.watchFs(folders, { recursive: false })) {
      if (kind !== "access") this.changed(paths);
    }
  }
}
