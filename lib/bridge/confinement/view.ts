/**
 * What a running program sees of the project. Its mounts were made when it started, so none covers a file that is new,
 * and the kernel drops the one over a file that is replaced, as many editors do when they save.
 */

import { dirname } from "node:path";
import { type CallNote, identityOf, type Zone } from "../../project/held.ts";
import { entryAt, onFile } from "../../project/reading.ts";

export class View {
  /** `zonesNow` gives those that the program would get if it started now. */
  constructor(readonly root: string, readonly zones: CallNote["zones"], readonly zonesNow: () => readonly Zone[]) {}

  /** A protected path that is no longer guarded, if there is one. */
  unguarded(): string | undefined {
    const guarded = new Map(this.zones.map((zone) => [zone.path, zone]));
    const found = this.zonesNow().find(({ path, access }) => {
      const [then, identity] = [guarded.get(path), identityOf(this.root + path)];
      return access !== "write" && identity && (then?.access !== access || then.identity !== identity);
    });
    return found && (found.path.slice(1) || ".");
  }

  /** Tells when a file is put beside a protected one, or in the root. Elsewhere, only `unguarded` finds one. */
  onChange(hear: () => void): Disposable {
    const folders = new Set([this.root, ...this.zones.flatMap(({ path }) => path ? dirname(this.root + path) : [])]);
    const events = onFile("watch", ".", () => Deno.watchFs([...folders].filter(entryAt), { recursive: false }));
    const listen = async () => {
      for await (const { kind } of events) if (kind !== "access" && kind !== "modify") hear();
    };
    listen().catch(hear);
    return events;
  }
}
