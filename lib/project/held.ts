/**
 * Files that a tool may have planted. Nothing tells one from a file that the user saved during the call, so it stays
 * where it is, and is held: symbi does not load it until the user says so. A call leaves a note of what its tool cannot
 * change, so a file is held from the moment that it appears, in every process, and even if symbi is killed.
 *
 * Paths here are from the root with a leading slash, and the root itself is "".
 */

import { join, relative, resolve, sep } from "node:path";
import { Failure } from "../base/diagnostic.ts";
import type { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import { entryAt, filesIn, onFile, readSource } from "./reading.ts";

export const CALLS = ".symbiont/confinement/calls";
export const HELD = ".symbiont/confinement/held.json";

/** A link cannot be mounted over, so a tool could replace it. */
export interface Zone {
  readonly path: string;
  readonly access: "write" | "read" | "hidden" | "link";
}

export interface CallNote {
  /** The innermost applies. One whose file has been replaced no longer does. */
  readonly zones: readonly (Zone & { readonly identity?: string })[];
  /** Whether each place that is protected is hidden. */
  readonly places: Readonly<Record<string, boolean>>;
  /** What may change meanwhile, because symbi writes it or the manifest names it. */
  readonly expected: readonly string[];
}

export type Held = Record<string, "appeared" | "was removed">;

export function fromRoot(root: string, path: string): string {
  const way = relative(root, resolve(root, path)).replaceAll(sep, "/");
  return way && `/${way}`;
}

export function contains(outer: string, path: string): boolean {
  return path === outer || (path.startsWith(outer) && path[outer.length] === "/");
}

export function innermost<T extends { readonly path: string }>(zones: Iterable<T>, path: string): T | undefined {
  let found: T | undefined;
  for (const zone of zones) {
    if (contains(zone.path, path) && zone.path.length >= (found?.path.length ?? 0)) found = zone;
  }
  return found;
}

export function identityOf(path: string): string | undefined {
  const info = entryAt(path);
  return info && `${info.ino} ${(info.isSymlink ? info.ctime : info.birthtime)?.getTime()}`;
}

export function callNotes(root: string): string[] {
  return filesIn(root, CALLS, /\.jsonl$/).map((name) => join(root, name));
}

/** Each line after the first is one more path that is expected. Undefined if the call has just ended. */
export function readNote(file: string): CallNote | undefined {
  const lines = textIfThere(file)?.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  if (!lines) return undefined;
  // A power cut may leave it empty.
  const [note = { zones: [{ path: "", access: "write" }], places: {}, expected: [] }, ...more] = lines;
  return { ...note, expected: [...note.expected, ...more] };
}

export function readHeld(root: string): Held {
  return onFile("read", HELD, () => JSON.parse(textIfThere(join(root, HELD)) ?? "{}"));
}

/** Whether that call's tool could have written there. */
export function isExposed(root: string, { zones, expected }: CallNote, path: string): boolean {
  if (expected.some((each) => contains(each, path))) return false;
  const zone = innermost(zones, path);
  return zone !== undefined && (zone.access === "write" || zone.identity !== identityOf(root + zone.path));
}

/** For a protected file or folder that exists. */
export function refuseIfHeld(root: string, file: string): void {
  // A call adds to the list before it removes its note, so in this order neither is missed.
  const notes = callNotes(root).flatMap((note) => onFile("read", CALLS, () => readNote(note)) ?? []);
  const held = readHeld(root);
  if (notes.length === 0 && Object.keys(held).length === 0) return;
  const written = resolve(root, file);
  const paths = [written, onFile("read", file, () => Deno.realPathSync(written))].map((each) => fromRoot(root, each));
  for (const path of paths.filter((each) => !contains("/..", each))) {
    const listed = Object.keys(held).find((each) => contains(each, path));
    if (listed) throw refusal(listed, held[listed]);
    if (notes.some((note) => isExposed(root, note, path))) throw refusal(path, "appeared");
  }
}

/** For a file that does not exist, and whose absence would relax something. */
export function refuseIfRemoved(root: string, file: string): void {
  const path = fromRoot(root, file);
  if (readHeld(root)[path] === "was removed") throw refusal(path, "was removed");
}

/** Reads a file that symbi has found by itself. */
export function readUnasked(root: string, file: string): Source {
  refuseIfHeld(root, file);
  return readSource(resolve(root, file), file);
}

/** The remedy is in the message, since the fault of a policy or a manifest is shown without a hint. */
function refusal(path: string, event: Held[string]): Failure {
  const name = cite(path.slice(1));
  return new Failure(
    "policy",
    `Cannot load ${name}: it ${event} while a tool ran. If that was you, or you have checked it, run: symbi trust ${name}`,
  );
}

function textIfThere(path: string): string | undefined {
  try {
    return entryAt(path) && Deno.readTextFileSync(path);
  } catch (thrown) {
    if (thrown instanceof Deno.errors.NotFound) return undefined;
    throw thrown;
  }
}
