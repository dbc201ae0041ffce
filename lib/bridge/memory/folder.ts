/** One agent's memory on the disk, in Symbiont's layout. Nothing here follows a link out of its folder. */

import { join } from "node:path";
import type { MemorySettings } from "../../analysis/blocks.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import { entryAt, onFile, requirePlainFile } from "../../project/reading.ts";
import { type Boundary, MEMORY_MARK } from "../boundary.ts";
import { decode } from "../decoding.ts";
import { sha256 } from "../journal/canonical.ts";
import { writeAtomically } from "../writing.ts";
import { logEntry, type Section, withItem } from "./markdown.ts";

/** A UUID made from the agent's name, since its own id lasts only as long as its session. */
export function memoryId(name: string): string {
  const hex = sha256(`symbi memory ${name}`);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${MEMORY_MARK}-a${hex.slice(12, 15)}-${hex.slice(15, 27)}`;
}

export class MemoryFolder {
  /** From the project's root. */
  readonly name: string;
  readonly #base: string;

  constructor(boundary: Boundary, readonly settings: MemorySettings, readonly id: string) {
    this.name = join(settings.path, id);
    this.#base = boundary.admitMemory(settings.path);
  }

  get realPath(): string {
    return join(this.#base, this.id);
  }

  get exists(): boolean {
    return onFile("read", this.name, () => entryAt(this.#path()) !== undefined);
  }

  read(): string {
    return onFile("read", `${this.name}/memory.md`, () => {
      const path = this.#path("memory.md");
      if (!entryAt(path)) return "";
      requirePlainFile(path, this.name, MAX_DATA_BYTES);
      return decode(Deno.readFileSync(path), `${this.name}/memory.md`);
    });
  }

  add(section: Section, item: string): void {
    onFile("write", this.name, () => {
      Deno.mkdirSync(this.#path("logs"), { recursive: true });
      // Another process may be running an agent of the same name.
      using folder = Deno.openSync(this.#path());
      folder.lockSync(true);
      const time = new Date().toISOString().replace(/\.\d+/, "");
      const text = withItem(this.read(), this.id, time, section, item);
      writeAtomically(this.#path("memory.md"), text);
      Deno.writeTextFileSync(this.#path("logs", `${time.slice(0, 10)}.md`), logEntry(time, text), { append: true });
    });
  }

  /** Deletes the daily logs that are past their retention. */
  compact(): { deleted: number; kept: number } {
    return onFile("compact", this.name, () => {
      const logs = (entryAt(this.#path("logs")) ? [...Deno.readDirSync(this.#path("logs"))] : []).filter((
        { name, isFile },
      ) => isFile && name.endsWith(".md"));
      const old = logs.map(({ name }) => this.#path("logs", name)).filter((path) =>
        Date.now() - +Deno.statSync(path).mtime! > this.settings.retention
      );
      for (const path of old) Deno.removeSync(path);
      return { deleted: old.length, kept: logs.length - old.length };
    });
  }

  purge(): void {
    onFile("delete", this.name, () => Deno.removeSync(this.#path(), { recursive: true }));
  }

  #path(...parts: string[]): string {
    return [this.id, ...parts].reduce((folder, part) => {
      if (entryAt(join(folder, part))?.isSymlink) throw new Error(`${part} is a link`);
      return join(folder, part);
    }, this.#base);
  }
}
