/** The project's files, as scripts reach them. */

import { join, relative, resolve, sep } from "node:path";
import { NARROW_NAMES } from "../catalog/effects.ts";
import type { Invocation, Task } from "../eval/invocation.ts";
import { MAX_DATA_BYTES } from "../syntax/limits.ts";
import { onFile, requirePlainFile } from "../project/reading.ts";

import { cite } from "../syntax/text.ts";
import { type Access, readBoundary } from "./boundary.ts";
import type { Bridge } from "./bridge.ts";
import { decode } from "./decoding.ts";
import { writeAtomically } from "./writing.ts";

/** In each method, `name` is the builtin that asks. */
export class Files {
  constructor(readonly bridge: Bridge) {}

  read(cx: Invocation, name: string, path: string, encoding = "utf-8"): Task<string> {
    return this.#perform(cx, "read", name, path, (real) => {
      cx.reserve(requirePlainFile(real, path, MAX_DATA_BYTES).size);
      return decode(Deno.readFileSync(real), path, encoding);
    });
  }

  write(cx: Invocation, name: string, path: string, text: string): Task<null> {
    return this.#perform(cx, "write", name, path, (real) => {
      if (/[\\/]$/.test(path)) throw new Error("It names a folder");
      writeAtomically(real, this.bridge.maskStored(text, cite(path)));
      return null;
    });
  }

  /** Paths from the root, of the files that a script may read. A link to a folder is not entered, so no walk is endless. */
  list(cx: Invocation, name: string, folder: string, recursive: boolean): Task<string[]> {
    const { root } = this.bridge.project;
    const admitted = (path: string) => this.bridge.current(readBoundary).reachable(path);

    function* walk(real: string, shown: string): Generator<string> {
      for (const entry of Deno.readDirSync(real)) {
        cx.charge(100);
        const path = join(shown, entry.name);
        const target = admitted(path);
        if (target?.info.isFile) yield path.replaceAll(sep, "/");
        else if (target && recursive && entry.isDirectory) yield* walk(target.real, path);
      }
    }
    return this.#perform(
      cx,
      "read",
      name,
      folder,
      (real) => [...walk(real, relative(root, resolve(root, folder)))].sort(),
    );
  }

  #perform<T>(cx: Invocation, kind: Access, name: string, path: string, act: (real: string) => T): Task<T> {
    const boundary = this.bridge.current(readBoundary);
    // A rule must see where a path leads, or `public/../private` would pass for public.
    const target = cx.agent?.policies.length ? boundary.leadsTo(path) : path;
    return this.bridge.perform(cx, {
      kind,
      name,
      target: path,
      rules: {
        target,
        names: kind === "read" ? NARROW_NAMES.fileRead : NARROW_NAMES.fileWrite,
        spell: (text, place) => place === 0 ? boundary.leadsTo(text) : text,
      },
      admit: () => boundary.admit(path, kind),
      act: (real) => onFile(kind, path, () => act(real)),
    });
  }
}
