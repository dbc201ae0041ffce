/** Reading from disk, with failures in plain words. Who may read what is the bridge's business. */

import { join, resolve } from "node:path";
import { Failure, messageOf } from "../base/diagnostic.ts";
import { MAX_SOURCE_BYTES } from "../base/limits.ts";
import { Source } from "../base/source.ts";
import { cite, showMegabytes } from "../base/text.ts";

/** Runs an operation, and words what the system throws as "Cannot <verb> <name>: <reason>". */
export function onFile<T>(verb: string, name: string, operation: () => T): T {
  try {
    return operation();
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown;
    throw new Failure("file", `Cannot ${verb} ${cite(name)}: ${systemReason(thrown)}`);
  }
}

export function systemReason(thrown: unknown): string {
  if (thrown instanceof Deno.errors.NotCapable) {
    return "Deno's permissions do not reach it. Run symbi from a folder that holds it";
  }
  // The system's message goes on to give the call and the absolute path.
  return messageOf(thrown).replace(/ \(os error \d+\).*/s, "").replace(/^./, (first) => first.toLowerCase());
}

/** The sorted paths, from the root, of what is in a folder under a matching name. A missing folder is empty. */
export function filesIn(root: string, folder: string, pattern: RegExp): string[] {
  const path = resolve(root, folder);
  const entries = onFile("read", folder, () => entryAt(path) ? [...Deno.readDirSync(path)] : []);
  // Editors leave hidden files of the same extension about.
  return entries.filter(({ name }) => pattern.test(name) && !/^\.[#_]/.test(name)).map(({ name }) => join(folder, name))
    .sort();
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
  throw new Failure("limit", `Cannot read ${cite(name)}: it is larger than the limit of ${showMegabytes(maxBytes)}`);
}

/** Of a plain file. `name` is what messages call it. */
export function readBytes(path: string, name: string, maxBytes: number): Uint8Array {
  return onFile("read", name, () => {
    requirePlainFile(path, name, maxBytes);
    return Deno.readFileSync(path);
  });
}

/** `name` is what messages call the file. */
export function readSource(path: string, name = path): Source {
  return decodeSource(name, readBytes(path, name, MAX_SOURCE_BYTES));
}

export function decodeSource(name: string, bytes: Uint8Array): Source {
  try {
    return new Source(name, new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    throw new Failure("file", `Cannot read ${cite(name)}: it is not UTF-8 text`, "Save it again as UTF-8");
  }
}

/** For what is only a help, and can do without a file that cannot be read. */
export function orNone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}
