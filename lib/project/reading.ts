/** Reading from disk, with failures in plain words. Who may read what is the bridge's business. */

import { Failure, messageOf } from "../syntax/diagnostic.ts";
import { MAX_SOURCE_BYTES } from "../syntax/limits.ts";
import { Source } from "../syntax/source.ts";
import { cite } from "../syntax/text.ts";

/** Runs an operation, and words what the system throws as "Cannot <verb> <name>: <reason>". */
export function onFile<T>(verb: string, name: string, operation: () => T): T {
  try {
    return operation();
  } catch (thrown) {
    throw fileFailure(verb, name, thrown);
  }
}

export function fileFailure(verb: string, name: string, thrown: unknown): Failure {
  if (thrown instanceof Failure) return thrown;
  // The system's message goes on to give the call and the absolute path.
  const reason = thrown instanceof Deno.errors.NotCapable
    ? "Deno's permissions do not reach it. Run symbi from a folder that holds it"
    : messageOf(thrown).replace(/ \(os error \d+\).*/s, "").replace(/^./, (first) => first.toLowerCase());
  return new Failure("file", `Cannot ${verb} ${cite(name)}: ${reason}`);
}

/** What is at a path, without following a link there. */
export function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound || thrown instanceof Deno.errors.NotADirectory) return undefined;
    throw thrown;
  }
}

/** Refuses a device or a pipe, which could block or never end. */
export function requirePlainFile(path: string, name: string, maxBytes: number): Deno.FileInfo {
  const info = Deno.statSync(path);
  if (!info.isFile) {
    throw new Failure("file", `Cannot read ${cite(name)}: it is ${info.isDirectory ? "a folder" : "not a plain file"}`);
  }
  if (info.size <= maxBytes) return info;
  throw new Failure("limit", `Cannot read ${cite(name)}: it is larger than the limit of ${maxBytes / 2 ** 20}MB`);
}

/** `name` is what messages call the file. */
export function readSource(path: string, name = path): Source {
  const bytes = onFile("read", name, () => {
    requirePlainFile(path, name, MAX_SOURCE_BYTES);
    return Deno.readFileSync(path);
  });
  try {
    return new Source(name, new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw new Failure("file", `Cannot read ${cite(name)}: it is not UTF-8 text`, "Save it again as UTF-8");
  }
}
