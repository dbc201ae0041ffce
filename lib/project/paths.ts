/** Comparing paths as they are written. Nothing here looks at the disk, so no link is followed. */

import { isAbsolute, relative, sep } from "node:path";

/** A folder is within itself. */
export function isWithin(folder: string, path: string): boolean {
  return !leadsOut(relative(folder, path));
}

/** Of a way from a folder, as `relative` gives it or with slashes. */
export function leadsOut(way: string): boolean {
  return way === ".." || way.startsWith("../") || way.startsWith(`..${sep}`) || isAbsolute(way);
}
