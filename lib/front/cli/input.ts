/** `--input`: where it is read from, and whether it is JSON or text. */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import { MAX_SOURCE_BYTES } from "../../base/limits.ts";
import { showMegabytes } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import { decodeSource, readSource } from "../../project/reading.ts";

/** `@FILE` is a file's text, and `-` all of stdin. */
export async function readInput(written: string): Promise<string> {
  if (written === "-") return await readStdin();
  if (!written.startsWith("@")) return written;
  try {
    return readSource(written.slice(1)).text;
  } catch (thrown) {
    if (thrown instanceof Failure) {
      thrown.hint ??=
        `@ names a file of the project. Give text that begins with @ as JSON, '"@name"', or on stdin with -i -`;
    }
    throw thrown;
  }
}

/** A run has seen what its input's file is labelled as, just as if it had read it. */
export async function labelsOfInput(project: Project, written = ""): Promise<string[] | undefined> {
  if (!written.startsWith("@") || project.config.labels.size === 0) return undefined;
  const { readFileLabels } = await import("../../project/policy/labels.ts");
  return readFileLabels(project)?.of([written.slice(1), Deno.realPathSync(written.slice(1))]);
}

async function readStdin(): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of Deno.stdin.readable) {
    chunks.push(chunk);
    if ((bytes += chunk.length) <= MAX_SOURCE_BYTES) continue;
    throw new Failure(
      "limit",
      `Cannot read the input: it is larger than the limit of ${showMegabytes(MAX_SOURCE_BYTES)}`,
    );
  }
  return decodeSource("the input", Buffer.concat(chunks)).text;
}
