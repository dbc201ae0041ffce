/**
 * A mount can cover only what exists. So while tools run, an empty folder stands where one would most easily plant
 * something for another program to execute. Git does not see an empty folder.
 */

import { join } from "node:path";
import { entryAt } from "../../project/reading.ts";
import { MEMORY_FOLDER } from "../boundary.ts";

const PLANTED = [".github", ".vscode", ".npmrc"];

/** An agent may write its first memory while a server runs, and that must not cost the server its session. */
const MEMORY = ["data", MEMORY_FOLDER];

/** The time by which one is known, even after a crash. Whatever the user does with the folder changes it. */
const MARK = new Date("1985-10-26T01:21:00Z");

/** `opened` has the protected paths that the program may write. */
export function placeholdersFor(
  { isConfined, isServer }: { isConfined: boolean; isServer: boolean },
  opened: readonly string[],
): string[] {
  const planted = PLANTED.filter((name) => isConfined && !opened.some((path) => path.split("/")[1] === name));
  return [...planted, ...isServer ? MEMORY : []];
}

export function placePlaceholders(root: string, names: readonly string[]): void {
  const { AlreadyExists, NotADirectory, NotFound, PermissionDenied } = Deno.errors;
  const made = names.map((name) => join(root, name)).filter((path) => {
    try {
      // A link could lead out of the project.
      if (entryAt(path) || !entryAt(join(path, ".."))?.isDirectory) return false;
      Deno.mkdirSync(path);
      return true;
    } catch (thrown) {
      // The user has just changed it, or the tool cannot make it either.
      if ([AlreadyExists, NotADirectory, NotFound, PermissionDenied].some((kind) => thrown instanceof kind)) {
        return false;
      }
      throw thrown;
    }
  });
  for (const path of made) Deno.utimeSync(path, MARK, MARK);
}

export function removePlaceholders(root: string): void {
  const untouched = [...PLANTED, ...MEMORY].map((name) => join(root, name)).filter((path) => {
    const info = entryAt(join(path, ".."))?.isDirectory ? entryAt(path) : undefined;
    return info?.isDirectory && info.mtime?.getTime() === MARK.getTime();
  });
  for (const path of untouched.reverse()) {
    try {
      Deno.removeSync(path);
    } catch {
      // Something has just been saved in it.
    }
  }
}
