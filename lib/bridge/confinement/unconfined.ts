/** Where nothing can hide a file from a tool, the tool is not given a folder that holds one. */

import { join, relative } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { entryAt, onFile } from "../../project/reading.ts";
import type { Boundary } from "../boundary.ts";

export function refuseHiddenBeneath(boundary: Boundary, given: string, why: string): void {
  const name = (path: string) => relative(boundary.root, path) || ".";
  const folders = new Set(entryAt(given)?.isDirectory ? [given] : []);
  for (const folder of folders) {
    for (const entry of onFile("read", name(folder), () => [...Deno.readDirSync(folder)])) {
      const path = join(folder, entry.name);
      try {
        const real = boundary.admit(path, "read");
        if (!entry.isFile && entryAt(real)?.isDirectory) folders.add(real);
      } catch (thrown) {
        if (!(thrown instanceof Failure)) throw thrown;
        const what = `${cite(name(given))} holds ${cite(name(path))}, which no tool may read`;
        throw new Failure(
          "policy",
          `Policy violation: ${what}. Nothing can hide it, since ${why}. Give a narrower path`,
        );
      }
    }
  }
}
