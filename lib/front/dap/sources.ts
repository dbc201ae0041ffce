/** How the editor and the program name the same code. */

import { basename, join, relative, resolve } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { Failure } from "../../base/diagnostic.ts";
import type { Source } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { leadsOut } from "../../project/paths.ts";
import { orNone, readSource } from "../../project/reading.ts";
import { PROMPT } from "../../session/declare.ts";

/** A file's real path from the root, or the number of a recorded input, which has no file. */
export type SourceKey = string | number;

export class Sources {
  /** The root as the editor spells it, if that is through a link. */
  alias?: string;
  readonly #keys = new WeakMap<Source, SourceKey>();
  /** The text that is running, which an edit does not change. */
  readonly #running = new Map<SourceKey, Source>();
  #inputs = 0;

  constructor(readonly root: string) {}

  keyOf(source: Source): SourceKey {
    return this.#keys.getOrInsertComputed(source, () => {
      const key = source.name === PROMPT ? ++this.#inputs : this.#keyOfPath(source.name);
      this.#running.set(key, source);
      return key;
    });
  }

  keyFor({ path, sourceReference }: DebugProtocol.Source): SourceKey {
    if (sourceReference) return sourceReference;
    if (path === undefined) throw new Failure("argument", "The source has neither a path nor a reference");
    return this.#keyOfPath(path);
  }

  read(key: SourceKey): Source {
    const running = this.#running.get(key);
    if (running) return running;
    if (typeof key === "number") throw new Failure("argument", `There is no source with the reference ${key}`);
    if (leadsOut(key)) throw new Failure("file", `Cannot read ${cite(key)}: it is outside the project root`);
    return readSource(join(this.root, key), key);
  }

  describe(source: Source): DebugProtocol.Source {
    const key = this.keyOf(source);
    return typeof key === "number"
      ? { name: `input-${key}.symbi`, sourceReference: key }
      : { name: basename(key), path: join(this.alias ?? this.root, key) };
  }

  /** Whichever way the root is spelt. */
  fromRoot(path: string): string {
    const ways = [this.alias ?? [], this.root].flat().map((root) => relative(root, resolve(root, path)));
    return ways.find((way) => !leadsOut(way)) ?? path;
  }

  #keyOfPath(path: string): string {
    const named = resolve(this.root, this.fromRoot(path));
    return relative(this.root, orNone(() => [Deno.realPathSync(named)])[0] ?? named);
  }
}
