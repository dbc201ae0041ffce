/** Reading the source files that the operator names. */

import { join, relative } from "node:path";
import type { Source } from "../base/source.ts";
import type { Boundary } from "../bridge/boundary.ts";
import { refuseIfHeld } from "../project/held.ts";
import { entryAt, onFile, readSource } from "../project/reading.ts";
import { sourcesUnder } from "../project/source_files.ts";

export function readFile(boundary: Boundary, name: string): Source {
  return readSource(boundary.admit(name, "read"), name);
}

/** Undefined if it is no folder. */
export function filesInFolder(boundary: Boundary, name: string): string[] | undefined {
  const real = boundary.admit(name, "read");
  if (!onFile("read", name, () => entryAt(real)?.isDirectory)) return undefined;
  const found = sourcesUnder(real);
  for (const path of found) refuseIfHeld(boundary.root, path);
  return found.map((path) => join(name, relative(real, path)));
}
