/** One agent's memory on the disk, in Symbiont's layout. Nothing here follows a link out of its folder. */

import { Buffer } from "node:buffer";
import { join } from "node:path";
import type { MemorySettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import { cite, showMegabytes } from "../../base/text.ts";
import { refuseIfHeld } from "../../project/held.ts";
import { entryAt, onFile, requirePlainFile } from "../../project/reading.ts";
import type { Boundary } from "../boundary.ts";
import { expect } from "../confinement/watch.ts";
import { decode } from "../decoding.ts";
import { sha256 } from "../journal/canonical.ts";
import { MEMORY_MARK } from "../protected_files.ts";
import { writeAll, writeAtomically, writeDurably } from "../writing.ts";
import { findStamp, Outline, type Section, withItem } from "./markdown.ts";

/** Up to this size the file is written afresh, if that puts an item with the others of its section. */
const MOST_REWRITTEN_BYTES = 16 * 1024;

const ROOM_FOR_HEADINGS = 128;

/** The date is among the first three lines. */
const HEAD_BYTES = 1024;

/** What a session has read of each `memory.md`, by its path. It holds for as long as the file's version does. */
type KnownFiles = Map<string, { readonly outline: Outline; readonly version: string }>;

export function knownFiles(): KnownFiles {
  return new Map();
}

/** A UUID made from the agent's name, since its own id lasts only as long as its session. */
export function memoryId(name: string): string {
  const hex = sha256(`symbi memory ${name}`);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${MEMORY_MARK}-a${hex.slice(12, 15)}-${hex.slice(15, 27)}`;
}

export class MemoryFolder {
  /** From the project's root. */
  readonly name: string;
  readonly #root: string;
  readonly #base: string;

  constructor(boundary: Boundary, readonly settings: MemorySettings, readonly id: string) {
    this.name = join(settings.path, id);
    this.#root = boundary.root;
    this.#base = boundary.admitMemory(settings.path);
  }

  get exists(): boolean {
    return onFile("read", this.name, () => entryAt(this.#path()) !== undefined);
  }

  read(): string {
    return onFile("read", `${this.name}/memory.md`, () => {
      const path = this.#path("memory.md");
      if (!entryAt(path)) return "";
      refuseIfHeld(this.#root, this.#path());
      requirePlainFile(path, this.name, MAX_DATA_BYTES);
      return decode(Deno.readFileSync(path), `${this.name}/memory.md`);
    });
  }

  items(known: KnownFiles): readonly string[] {
    return onFile("read", `${this.name}/memory.md`, () => {
      if (!this.exists) return [];
      using _lock = this.#lock(false);
      return this.#outline(known).items;
    });
  }

  add(section: Section, item: string, known: KnownFiles): void {
    onFile("write", this.name, () => {
      if (!this.exists) expect(this.#root, this.#path());
      Deno.mkdirSync(this.#path("logs"), { recursive: true });
      using _lock = this.#lock(true);
      const time = new Date().toISOString().replace(/\.\d+/, "");
      const path = this.#path("memory.md");
      let outline = this.#outline(known);
      const file = entryAt(path);
      if ((file?.size ?? 0) + Buffer.byteLength(item) + ROOM_FOR_HEADINGS > MAX_DATA_BYTES) {
        const message = `Cannot write ${cite(this.name)}: it would be larger than the limit of ${
          showMegabytes(MAX_DATA_BYTES)
        }`;
        throw new Failure("limit", message, "Delete items from its memory.md, or use :memory purge");
      }
      if (file && canAppend(file, outline, section)) {
        appendInPlace(path, outline.addition(section, item), time);
        outline.add(section, item);
      } else {
        const text = withItem(this.read(), this.id, time, section, item);
        writeAtomically(path, text);
        outline = new Outline(text);
      }
      known.set(path, { outline, version: versionOf(path) });
      Deno.writeTextFileSync(this.#path("logs", `${time.slice(0, 10)}.md`), outline.logEntry(time), { append: true });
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

  /** Another process may be running an agent of the same name. */
  #lock(isExclusive: boolean): Disposable {
    const folder = Deno.openSync(this.#path());
    folder.lockSync(isExclusive);
    return folder;
  }

  #outline(known: KnownFiles): Outline {
    const path = this.#path("memory.md");
    const version = versionOf(path);
    if (known.get(path)?.version !== version) known.set(path, { outline: new Outline(this.read()), version });
    return known.get(path)!.outline;
  }

  #path(...parts: string[]): string {
    return [this.id, ...parts].reduce((folder, part) => {
      if (entryAt(join(folder, part))?.isSymlink) throw new Error(`${part} is a link`);
      return join(folder, part);
    }, this.#base);
  }
}

function versionOf(path: string): string {
  const file = entryAt(path);
  return `${file?.ino} ${file?.size} ${file?.mtime?.getTime()} ${file?.ctime?.getTime()}`;
}

/** Writing in place would go through a hard link, and past the check of a file that is read-only. */
function canAppend({ size, nlink, mode }: Deno.FileInfo, outline: Outline, section: Section): boolean {
  const isOurs = (nlink ?? 1) === 1 && ((mode ?? 0o666) & 0o222) !== 0;
  return isOurs && outline.isClosed && (outline.endsIn(section) || size > MOST_REWRITTEN_BYTES);
}

/** If it fails, as on a full disk, the file is cut back to what it was. */
function appendInPlace(path: string, addition: string, time: string): void {
  using file = Deno.openSync(path, { read: true, write: true });
  const size = file.seekSync(0, Deno.SeekMode.End);
  try {
    writeDurably(file, Buffer.from(addition));
  } catch (thrown) {
    file.truncateSync(size);
    throw thrown;
  }
  const head = Buffer.alloc(HEAD_BYTES);
  file.seekSync(0, Deno.SeekMode.Start);
  file.readSync(head);
  const stampAt = findStamp(head.toString("latin1"));
  if (stampAt === undefined) return;
  file.seekSync(stampAt, Deno.SeekMode.Start);
  writeAll(file, Buffer.from(time));
}
