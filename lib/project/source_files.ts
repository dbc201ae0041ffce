import { join } from "node:path";
import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { onFile } from "./reading.ts";

/** A file, whatever its name, or the source files under a folder, in order. */
export function sourceFiles(path: string): string[] {
  if (!onFile("read", path, () => Deno.statSync(path)).isDirectory) return [join(path)];
  const files = sourcesUnder(path);
  if (files.length === 0) throw new Failure("file", `There is no .symbi or .dsl file in ${cite(path)}`);
  return files;
}

export function sourcesUnder(folder: string): string[] {
  return [...walk(folder)].sort();
}

/** Leaves out hidden folders and packages, and follows no link to a folder. */
function* walk(folder: string): Generator<string> {
  for (const { name, isDirectory } of onFile("read", folder, () => [...Deno.readDirSync(folder)])) {
    if (name.startsWith(".") || name === "node_modules") continue;
    if (isDirectory) yield* walk(join(folder, name));
    else if (/\.(?:symbi|dsl)$/i.test(name)) yield join(folder, name);
  }
}
