/**
 * A mount can cover only what exists. So while tools run, an empty folder stands where one would most easily plant
 * something for another program to execute. Git does not see an empty folder.
 */

import { join } from "node:path";
import { entryAt } from "../../project/reading.ts";

const NAMES = [".github", ".vscode", ".npmrc"];

/** The time by which one is known, even after a crash. Whatever the user does with the folder changes it. */
const MARK = new Date("1985-10-26T01:21:00Z");

export function placePlaceholders(root: string, except: readonly string[]): void {
  for (const name of NAMES.filter((each) => !except.some((path) => path.split("/")[1] === each))) {
    const path = join(root, name);
    if (entryAt(path)) continue;
    try {
      Deno.mkdirSync(path);
      Deno.utimeSync(path, MARK, MARK);
    } catch (thrown) {
      // The user has just made it, or the tool cannot either.
      if (!(thrown instanceof Deno.errors.AlreadyExists || thrown instanceof Deno.errors.PermissionDenied)) {
        throw thrown;
      }
    }
  }
}

export function removePlaceholders(root: string): void {
  for (const path of NAMES.map((name) => join(root, name))) {
    const info = entryAt(path);
    if (!info?.isDirectory || info.mtime?.getTime() !== MARK.getTime()) continue;
    try {
      Deno.removeSync(path);
    } catch {
      // Something has just been saved in it.
    }
  }
}
