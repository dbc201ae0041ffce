/** The project's files, as scripts reach them. */

import { dirname, join, relative, resolve, sep } from "node:path";
import { MAX_DATA_BYTES } from "../base/limits.ts";
import { cite } from "../base/text.ts";
import { NARROW_NAMES } from "../catalog/effects.ts";
import type { RunContext, Task } from "../eval/context.ts";
import type { Query } from "../eval/handler.ts";
import { entryAt, onFile, requirePlainFile } from "../project/reading.ts";
import { type Access, readBoundary } from "./boundary.ts";
import type { Bridge } from "./bridge.ts";
import { decode } from "./decoding.ts";
import { writeAtomically } from "./writing.ts";

interface Operation<T> {
  readonly kind: Access;
  query(): Query;
  /** `written` is a test's files, by real path. They hide those of the project, which is then left alone. */
  act(real: string, written?: Map<string, string>): T;
}

/** In each method, `name` is the builtin that asks. */
export class Files {
  constructor(readonly bridge: Bridge) {}

  read(cx: RunContext, name: string, path: string, encoding = "utf-8"): Task<string> {
    return this.#perform(cx, name, path, {
      kind: "read",
      query: () => ({ effect: "read", request: () => ({ path, encoding }) }),
      act(real, written): string {
        if (written?.has(real)) return decode(new TextEncoder().encode(written.get(real)), path, encoding);
        cx.reserve(requirePlainFile(real, path, MAX_DATA_BYTES).size);
        return decode(Deno.readFileSync(real), path, encoding);
      },
    });
  }

  write(cx: RunContext, name: string, path: string, text: string): Task<null> {
    return this.#perform(cx, name, path, {
      kind: "write",
      query: () => ({ effect: "write", request: () => ({ path, text }) }),
      act: (real, written) => {
        if (/[\\/]$/.test(path)) throw new Error("It names a folder");
        if (entryAt(real)?.isDirectory) throw new Error("It is a folder");
        const masked = this.bridge.maskStored(text, cite(path));
        if (written) written.set(real, masked);
        else writeAtomically(real, masked);
        return null;
      },
    });
  }

  /**
   * Paths from the root, of the files that a script may read. No link to a folder is entered, so no walk is endless.
   */
  list(cx: RunContext, name: string, folder: string, recursive: boolean): Task<string[]> {
    const { root } = this.bridge.project;
    const admitted = (path: string) => this.bridge.current(readBoundary).reachable(path);

    function* walk(real: string, shown: string): Generator<string> {
      for (const entry of Deno.readDirSync(real)) {
        cx.charge(100);
        const path = join(shown, entry.name);
        const target = admitted(path);
        if (target?.info.isFile) yield path;
        else if (target && recursive && entry.isDirectory) yield* walk(target.real, path);
      }
    }

    return this.#perform(cx, name, folder, {
      kind: "read",
      query: () => ({ effect: "list", request: () => ({ path: folder, recursive }) }),
      act(real, written): string[] {
        const shown = relative(root, resolve(root, folder));
        const inside = [...written?.keys() ?? []].filter((path) => path.startsWith(real + sep));
        const added = inside.filter((path) => recursive || dirname(path) === real)
          .map((path) => join(shown, relative(real, path)));
        const found = inside.length > 0 && !entryAt(real) ? [] : walk(real, shown);
        return Array.from(new Set([...found, ...added]), (path) => path.replaceAll(sep, "/")).sort();
      },
    });
  }

  #perform<T>(cx: RunContext, name: string, path: string, { kind, query, act }: Operation<T>): Task<T> {
    const boundary = this.bridge.current(readBoundary);
    return this.bridge.perform<string, T>(cx, {
      kind,
      name,
      target: path,
      rules: {
        // A rule must see where a path leads, or `public/../private` would pass for public.
        target: cx.agent?.policies.length ? boundary.leadsTo(path) : path,
        names: kind === "read" ? NARROW_NAMES.fileRead : NARROW_NAMES.fileWrite,
        spell: (text, place) => place === 0 ? boundary.leadsTo(text) : text,
      },
      query,
      admit: () => boundary.admit(path, kind),
      act: (real) => onFile(kind, path, () => act(real)),
      mock: (real, { files }) => onFile(kind, path, () => act(real, files)),
    });
  }
}
