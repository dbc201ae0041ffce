/** Reads what `deno compile` put into an executable. The layout is Deno's own, so a change to it fails here, loudly. */

import { readFileSync } from "node:fs";

export interface Embedded {
  readonly entry: string;
  /** As Deno stores them: null is withheld, and an empty list is granted in full. */
  readonly permissions: Record<string, string[] | boolean | null>;
  /** The paths of the project's own modules. */
  readonly modules: string[];
  /** Paths that begin with a package's name and version. */
  readonly packageFiles: string[];
}

type Entry = { Dir: { n: string; e: Entry[] } } | { File: { n: string } } | { Symlink: { n: string } };

/** Packages lie one folder below this, in that of their registry. */
const PACKAGES = ".deno_compile_node_modules";

export function readEmbedded(path: string): Embedded {
  const bytes = readFileSync(path);
  /** Each piece of JSON follows its length in 64 bits. */
  const jsonStarting = (start: string): unknown => {
    const at = bytes.indexOf(start);
    if (at < 0) throw new Error(`Cannot find ${JSON.stringify(start)} in "${path}"`);
    return JSON.parse(bytes.toString("utf8", at, at + Number(bytes.readBigUInt64LE(at - 8))));
  };
  const metadata = jsonStarting('{"argv":') as { entrypoint_key: string; permissions: Embedded["permissions"] };
  const paths = (jsonStarting(`[{"Dir":{"n":"${PACKAGES}"`) as Entry[]).flatMap(pathsOf);
  return {
    entry: metadata.entrypoint_key,
    permissions: metadata.permissions,
    modules: paths.filter((path) => !path.startsWith(PACKAGES)),
    packageFiles: paths.filter((path) => path.startsWith(PACKAGES)).map((path) => path.split("/").slice(2).join("/")),
  };
}

function pathsOf(entry: Entry): string[] {
  if ("Dir" in entry) return entry.Dir.e.flatMap(pathsOf).map((path) => `${entry.Dir.n}/${path}`);
  return "File" in entry ? [entry.File.n] : [];
}
