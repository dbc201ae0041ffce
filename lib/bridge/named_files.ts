/** Files that the operator saves by name, such as snapshots. */

import { Buffer } from "node:buffer";
import { Failure } from "../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../base/limits.ts";
import { suggest } from "../base/suggest.ts";
import { cite, showMegabytes } from "../base/text.ts";
import type { Project } from "../project/project.ts";
import { entryAt, onFile, readBytes } from "../project/reading.ts";
import { type Access, Boundary } from "./boundary.ts";
import { preparedStatePath, statePath } from "./state_folder.ts";
import { writeAtomically } from "./writing.ts";

interface NamedFile {
  readonly name: string;
  readonly modified: Date;
  readonly bytes: number;
}

const EXTENSION = ".json";

/**
 * A plain name means a file in a folder under `.symbiont/`. One with a slash or `.json` means a file in the project.
 */
export class NamedFiles {
  /** `noun` is what one file is called, and its plural names the folder. */
  constructor(readonly project: Project, readonly noun: string) {}

  /** Oldest first. */
  list(): NamedFile[] {
    return onFile("list", `${this.noun}s`, () => {
      const folder = statePath(this.project, `${this.noun}s`);
      const files = entryAt(folder) ? [...Deno.readDirSync(folder)] : [];
      return files.filter(({ name, isFile }) => isFile && name.endsWith(EXTENSION)).map(({ name }) => {
        const { mtime, size } = Deno.statSync(`${folder}/${name}`);
        return { name: name.slice(0, -EXTENSION.length), modified: mtime!, bytes: size };
      }).sort((a, b) => +a.modified - +b.modified || a.name.localeCompare(b.name));
    });
  }

  /** A name that is not taken yet, beginning with the stem. */
  freshName(stem: string): string {
    const taken = new Set(this.list().map(({ name }) => name));
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}-${count}`;
    return name;
  }

  read(name: string): string {
    const path = this.#path(name, "read");
    if (!isProjectFile(name) && !entryAt(path)) {
      const hint = suggest(name, this.list().map(({ name }) => name)) ?? `:${this.noun}s lists them`;
      throw new Failure("file", `There is no ${this.noun} named ${cite(name)}`, hint);
    }
    return new TextDecoder().decode(readBytes(path, name, MAX_DATA_BYTES));
  }

  /** Gives whether it replaced one. A project's file is replaced only if `isOurs` knows its text. */
  write(name: string, text: string, isOurs: (text: string) => boolean): boolean {
    const path = this.#path(name, "write");
    if (Buffer.byteLength(text) > MAX_DATA_BYTES) {
      const message = `Cannot save ${cite(name)}: it would be larger than the limit of ${
        showMegabytes(MAX_DATA_BYTES)
      }`;
      throw new Failure("limit", message);
    }
    const replacing = onFile("write", name, () => entryAt(path)?.isFile === true);
    if (replacing && isProjectFile(name) && !isOurs(this.read(name))) {
      throw new Failure(
        "file",
        `Cannot write ${cite(name)}: it exists, and is not a ${this.noun}`,
        "Choose another name",
      );
    }
    onFile("write", name, () => writeAtomically(path, text, 0o600));
    return replacing;
  }

  #path(name: string, access: Access): string {
    if (isProjectFile(name)) return new Boundary(this.project).admit(name, access);
    if (!isPlainName(name)) {
      const hint = "Use up to 60 letters, digits, spaces, dots, hyphens and underscores, or a path that ends in .json";
      throw new Failure("command", `A ${this.noun} cannot be named ${cite(name)}`, hint);
    }
    const locate = access === "write" ? preparedStatePath : statePath;
    return onFile(access, name, () => locate(this.project, `${this.noun}s`, name + EXTENSION));
  }
}

function isProjectFile(name: string): boolean {
  return /[\\/]|\.json$/i.test(name);
}

function isPlainName(text: string): boolean {
  return /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .-]{0,59}$/u.test(text);
}
