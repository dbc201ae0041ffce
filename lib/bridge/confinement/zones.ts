/**
 * What a tool may do where in the project. Each zone becomes a mount, and bubblewrap takes time in the square of their
 * number. So a folder that is crowded with protected files is protected whole, but for what the call needs in it.
 */

import { Failure } from "../../base/diagnostic.ts";
import { contains, innermost, type Zone } from "../../project/held.ts";
import { entryAt } from "../../project/reading.ts";
import type { Census, Entry } from "./census.ts";

const CROWD = 64;
const CROWD_IN_ROOT = 256;
const MAX_ZONES = 1000;

/** Read-only as a whole. What is published in them is no secret, and they are too large to search. */
const PACKAGES = /\/(?:node_modules|\.venv|\.yarn)$/i;

/** Paths from the root. */
interface RequestedAccess {
  /** Protected paths that the manifest names. */
  readonly lifted: readonly Zone[];
  /** Other paths that the tool must be able to write. */
  readonly needed: readonly string[];
}

export function zonesOf(census: Census, { lifted, needed }: RequestedAccess): Zone[] {
  const zones = new Map<string, Zone>();
  const add = (more: readonly Zone[]) => more.forEach((zone) => zones.set(zone.path, zone));
  const open = (folder: string) =>
    add([{ path: folder, access: "write" }, ...folder === "" ? guardsInRoot(census) : guardsIn(census, folder, true)]);
  const accessAt = (path: string) => innermost(zones.values(), path)!.access;

  if ("" in census.places) return sealed("", guardsInRoot(census));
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

function guardsInRoot(census: Census): Zone[] {
  const entries = census.entriesOf("");
  const groups = entries.map((entry) => guardsOf(census, entry, true));
  if (readOnlyIn(groups.flat()) <= CROWD) return groups.flat();
  // Most tools write in the root, so its folders go first.
  const fewer = groups.flatMap((group, i) => readOnlyIn(group) > 1 ? sealed(entries[i].path, group) : group);
  return readOnlyIn(fewer) > CROWD_IN_ROOT ? sealed("", fewer) : fewer;
}

/** The zones inside a folder, or one for the folder itself. */
function guardsIn(census: Census, folder: string, isWritable: boolean): Zone[] {
  const zones: Zone[] = [];
  let [readOnly, hidden] = [0, 0];
  for (const entry of census.entriesOf(folder)) {
    if (entry.protection === "hidden" && ++hidden > CROWD) return [{ path: folder, access: "hidden" }];
    // Once it is crowded, only what is hidden is left to find.
    const isOpen = isWritable && readOnly <= CROWD;
    if (!isOpen && entry.kind === "file" && entry.protection === "read") continue;
    for (const zone of guardsOf(census, entry, isOpen)) {
      zones.push(zone);
      if (zone.access === "read") readOnly++;
    }
  }
  return readOnly > CROWD ? sealed(folder, zones) : zones;
}

function guardsOf(census: Census, { path, kind, protection }: Entry, isWritable: boolean): Zone[] {
  if (kind === "link") return isWritable ? [{ path, access: "link" }] : [];
  if (protection === "hidden") return [{ path, access: "hidden" }];
  if (!protection) return guardsIn(census, path, isWritable);
  const inside = kind === "folder" && !PACKAGES.test(path) ? guardsIn(census, path, false) : [];
  return isWritable ? [{ path, access: "read" }, ...inside] : inside;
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
