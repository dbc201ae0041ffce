/** Spelling a tool's view of the files as bubblewrap's arguments. */

import { basename } from "node:path";
import { contains, type Zone } from "../../project/held.ts";
import { entryAt } from "../../project/reading.ts";
import { preparedStatePath } from "../state_folder.ts";

export interface Mount {
  readonly path: string;
  /** What is `covered` is empty and read-only. `scratch` is empty too, and what is written there is gone afterwards. */
  readonly kind: "read" | "write" | "covered" | "scratch" | "cache" | "link" | "device";
  /** What is shown there, if not the path itself. */
  readonly source?: string;
}

/** A hidden file reads as the `standIn`. */
export function mountsOf(root: string, zones: readonly Zone[], standIn: string): Mount[] {
  return zones.flatMap(({ path: inner, access }): Mount | [] => {
    const path = root + inner;
    if (access !== "hidden") return access === "link" ? [] : { path, kind: access };
    return entryAt(path)?.isDirectory ? { path, kind: "covered" } : { path, kind: "read", source: standIn };
  });
}

/** `owner` names the folder of a tool's caches. Of two mounts at one path, the later counts. */
export function mountArguments(root: string, owner: string, mounts: readonly Mount[]): string[] {
  const ordered = [...new Map(mounts.map((mount) => [mount.path, mount])).values()]
    .sort((a, b) => a.path.length - b.path.length);
  // A mode does for a cover with nothing inside, and costs a tenth of what a read-only mount does.
  const holdsMounts = (outer: string) => ordered.some(({ path }) => path !== outer && contains(outer, path));
  const remounted = ordered.flatMap(({ path, kind }) => kind === "covered" && holdsMounts(path) ? path : []);
  const made = ordered.flatMap(({ path, kind, source = path }) => {
    if (kind === "covered" && !remounted.includes(path)) return ["--perms", "0555", "--tmpfs", path];
    if (kind === "covered" || kind === "scratch") return ["--tmpfs", path];
    if (kind === "cache") return ["--bind", cacheFolder(root, owner, basename(path)), path];
    const option = { read: "--ro-bind", write: "--bind", link: "--symlink", device: "--dev-bind-try" }[kind];
    return [option, source, path];
  });
  // Only now, since the mount points inside them had to be made.
  return [...made, ...remounted.flatMap((path) => ["--remount-ro", path])];
}

/** A file of symbi's own that bubblewrap is to read. Another process may be using it, so it changes in one step. */
export function fileHolding(root: string, name: string, bytes: Uint8Array): string {
  const path = preparedStatePath({ root }, "confinement", name);
  const isRight = entryAt(path) && Deno.readFileSync(path).join() === bytes.join();
  if (isRight) return path;
  Deno.writeFileSync(`${path}.${Deno.pid}`, bytes);
  Deno.renameSync(`${path}.${Deno.pid}`, path);
  return path;
}

function cacheFolder(root: string, owner: string, name: string): string {
  const path = preparedStatePath({ root }, "confinement", "caches", owner, name);
  Deno.mkdirSync(path, { recursive: true });
  return path;
}
