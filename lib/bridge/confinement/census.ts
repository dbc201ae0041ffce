/** Finding a project's protected files. It is done twice a call, so a folder is read again only when it has changed. */

import type { CallNote } from "../../project/held.ts";
import { holdsPrivateKey, mayHoldKey, ruleForName } from "../protected_files.ts";

/** A folder, or something protected. Its path is from the root. */
export interface Entry {
  readonly path: string;
  readonly kind: "file" | "folder" | "link";
  readonly protection?: "read" | "hidden";
}

interface Listing {
  readonly version: string;
  readonly entries: readonly Entry[];
  /** Their text can change while the folder does not. */
  readonly possibleKeys: readonly string[];
}

/** Some file systems keep times to the second, and a second change within one would go unseen. */
const SETTLED_MS = 2000;

export class Census {
  readonly #listings = new Map<string, Listing>();

  constructor(readonly root: string, readonly places: CallNote["places"]) {}

  entriesOf(folder: string): readonly Entry[] {
    try {
      const { entries, possibleKeys } = this.#listing(folder);
      const keys = possibleKeys.filter((path) => holdsPrivateKey(this.root + path));
      if (keys.length === 0) return entries;
      const others = entries.filter(({ path }) => !keys.includes(path));
      return [...others, ...keys.map((path) => ({ path, kind: "file", protection: "hidden" } as const))];
    } catch (thrown) {
      if (thrown instanceof Deno.errors.NotFound || thrown instanceof Deno.errors.NotADirectory) return [];
      // A tool could open such a folder again, so it counts as hidden.
      if (thrown instanceof Deno.errors.PermissionDenied) {
        return [{ path: folder, kind: "folder", protection: "hidden" }];
      }
      throw thrown;
    }
  }

  #listing(folder: string): Listing {
    const { ino, ctime } = Deno.lstatSync(this.root + folder);
    const version = `${ino} ${ctime?.getTime()}`;
    const known = this.#listings.get(folder);
    if (known?.version === version) return known;
    const isSettled = ctime !== null && Date.now() - ctime.getTime() > SETTLED_MS;
    const listing = { version, entries: [] as Entry[], possibleKeys: [] as string[] };
    for (const { name, isDirectory, isSymlink } of Deno.readDirSync(this.root + folder)) {
      const path = `${folder}/${name}`;
      const protection = this.#protectionOf(path, name);
      const kind = isDirectory ? "folder" : isSymlink ? "link" : "file";
      if (protection || isDirectory) listing.entries.push({ path, kind, protection });
      if (kind === "file" && protection !== "hidden" && mayHoldKey(name)) listing.possibleKeys.push(path);
    }
    if (isSettled) this.#listings.set(folder, listing);
    return listing;
  }

  #protectionOf(path: string, name: string): Entry["protection"] {
    const [byName, byPlace] = [ruleForName(name)?.hidden, this.places[path.toLowerCase()]];
    return byName || byPlace ? "hidden" : (byName ?? byPlace) === false ? "read" : undefined;
  }
}
