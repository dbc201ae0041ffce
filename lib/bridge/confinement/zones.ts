/**
 * What a tool may do where in the project. Each zone becomes a mount, and bubblewrap takes time in the square of their
 * number. So a folder that is crowded with protected files is protected whole, but for what the call needs in it.
 */

import { Failure } from "../../base/diagnostic.ts";
import { contains, innermost, type Zone } from "../../project/held.ts";
import { entryAt } from "../../project/reading.ts";
import type { Census } from "./census.ts";

const CROWD = 64;
const CROWD_IN_ROOT = 256;
const MAX_ZONES = 1000;

/** Read-only as a whole. What is published in them is no secret, and they are too large to search. */
const PACKAGES = /\/(?:node_modules|\.venv|\.yarn)$/i;

/** Paths from the root. */
export interface Wishes {
  /** Protected paths that the manifest names. */
  readonly lifted: readonly Zone[];
  /** Other paths that the tool must be able to write. */
  readonly needed: readonly string[];
}

export function zonesOf(census: Census, { lifted, needed }: Wishes): Zone[] {
  const zones = new Map<string, Zone>();
  const add = (more: readonly Zone[]) => more.forEach((zone) => zones.set(zone.path, zone));
  const open = (folder: string) => add([{ path: folder, access: "write" }, ...guards(census, folder, true)]);
  const accessAt = (path: string) => innermost(zones.values(), path)!.access;

  if ("" in census.places) return sealed("", guards(census, "", false));
  open("");
  if (accessAt("") === "read") {
    const folders = census.entriesOf("").filter(({ protection }) => !protection);
    if (folders.length <= CROWD) { for (const { path } of folders) open(path); }
  }
  for (const path of needed.filter((each) => accessAt(each) === "read")) {
    const folder = nearestFolder(census.root, path);
    if (!zones.has(folder)) open(folder);
    if (accessAt(path) === "read" && entryAt(census.root + path)?.isFile) add([{ path, access: "write" }]);
  }
  for (const { path, access } of lifted) {
    if (access === "read" && accessAt(path) !== "hidden") continue;
    for (const inner of zones.keys()) if (contains(path, inner)) zones.delete(inner);
    if (accessAt(path) !== access && entryAt(census.root + path)) add([{ path, access }]);
  }
  if (zones.size <= MAX_ZONES) return [...zones.values()];
  throw new Failure(
    "limit",
    `Cannot confine the tool: the project has protected files in more than ${MAX_ZONES} places`,
  );
}

/** The zones inside a folder, or one for the folder itself. */
function guards(census: Census, folder: string, isWritable: boolean): Zone[] {
  const entries = census.entriesOf(folder);
  if (folder !== "" && entries.filter(({ protection }) => protection === "hidden").length > CROWD) {
    return [{ path: folder, access: "hidden" }];
  }
  const groups = entries.map(({ path, kind, protection }): Zone[] => {
    if (kind === "link") return isWritable ? [{ path, access: "link" }] : [];
    if (protection === "hidden") return [{ path, access: "hidden" }];
    const own: Zone[] = isWritable && protection ? [{ path, access: "read" }] : [];
    if (kind === "file" || PACKAGES.test(path)) return own;
    return own.concat(guards(census, path, isWritable && !protection));
  });
  const zones = groups.flat();
  if (folder !== "") return readOnlyIn(zones) > CROWD ? sealed(folder, zones) : zones;
  if (readOnlyIn(zones) <= CROWD) return zones;
  // Most tools write in the root, so its folders go first.
  const fewer = groups.flatMap((group, i) => readOnlyIn(group) > 1 ? sealed(entries[i].path, group) : group);
  return readOnlyIn(fewer) > CROWD_IN_ROOT ? sealed("", fewer) : fewer;
}

function readOnlyIn(zones: readonly Zone[]): number {
  return zones.reduce((count, { access }) => count + Number(access === "read"), 0);
}

function sealed(folder: string, zones: readonly Zone[]): Zone[] {
  return [{ path: folder, access: "read" }, ...zones.filter(({ access }) => access === "hidden")];
}

function nearestFolder(root: string, path: string): string {
  return path === "" || entryAt(root + path)?.isDirectory ? path : nearestFolder(root, path.replace(/\/[^/]*$/, ""));
}
