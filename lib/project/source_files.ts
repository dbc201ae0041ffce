import { join } from "node:path";
import { isSourcePath } from "../analysis/modules.ts";
import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { onFile, orNone } from "./reading.ts";

/** A file, whatever its name, or the source files under a folder, in order. */
export function sourceFiles(path: string): string[] {
  if (!onFile("read", path, () => Deno.statSync(path)).isDirectory) return [join(path)];
  const files = sourcesUnder(path);
  if (files.length === 0) throw new Failure("file", `There is no .symbi or .dsl file in ${cite(path)}`);
  return files;
}

/** A folder that cannot be read is an error, unless it is to be passed over. */
export function sourcesUnder(folder: string, passesOver = false): string[] {
  return [...walk(folder, passesOver)].sort();
}

/** Leaves out hidden folders and packages, and follows no link to a folder. */
function* walk(folder: string, passesOver: boolean): Generator<string> {
  const list = () => [...Deno.readDirSync(folder)];
  for (const { name, isDirectory } of passesOver ? orNone(list) : onFile("read", folder, list)) {
    if (name.startsWith(".") || name === "node_modules") continue;
    if (isDirectory) yield* walk(join(folder, name), passesOver);
    else if (isSourcePath(name)) yield join(folder, name);
  }
}
