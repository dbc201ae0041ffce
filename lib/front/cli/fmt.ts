/** `symbi fmt`. */

import { renderFailure } from "../../base/render.ts";
import { printable } from "../../base/text.ts";
import { writeAtomically } from "../../bridge/writing.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { decodeSource, onFile, readSource } from "../../project/reading.ts";
import { sourceFiles } from "../../project/source_files.ts";
import { format } from "../../syntax/format/format.ts";
import type { Outputs } from "../terminal/output.ts";

/** Gives whether all is well. A file that cannot be formatted is left as it is, and the others are still done. */
export async function fmt(paths: readonly string[], checkOnly: boolean, { stdout, stderr }: Outputs): Promise<boolean> {
  if (paths.length === 0 || paths.join() === "-") {
    const source = decodeSource("<stdin>", await new Response(Deno.stdin.readable).bytes());
    const text = format(source);
    if (!checkOnly) stdout.write(text);
    return !checkOnly || text === source.text;
  }

  let succeeded = true;
  function attempt(work: () => void): void {
    try {
      work();
    } catch (thrown) {
      stderr.writeLine(renderFailure(asFailure(thrown), stderr.paint));
      succeeded = false;
    }
  }
  function formatFile(file: string): void {
    const source = readSource(file);
    const text = format(source);
    if (text === source.text) return;
    if (checkOnly) succeeded = false;
    else onFile("write", file, () => writeAtomically(Deno.realPathSync(file), text));
    stdout.writeLine(printable(`${checkOnly ? "Not formatted:" : "Formatted"} ${file}`));
  }
  for (const path of paths) attempt(() => sourceFiles(path).forEach((file) => attempt(() => formatFile(file))));
  return succeeded;
}
