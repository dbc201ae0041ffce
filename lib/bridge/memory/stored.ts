/** One agent's memory in a store that several machines share. */

import { join } from "node:path";
import type { MemorySettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import { cite, showMegabytes } from "../../base/text.ts";
import type { StoreOnDemand } from "../store/opening.ts";
import type { Actor } from "../store/store.ts";
import { type Section, SECTIONS } from "./markdown.ts";

/** What a session has read of each memory, by its name. */
type KnownMemories = Map<string, { readonly first?: number; last: number; readonly lines: string[] }>;

export function knownMemories(): KnownMemories {
  return new Map();
}

export class StoredMemory {
  /** The path that its folder would have. */
  readonly name: string;

  constructor(readonly store: StoreOnDemand, { path }: MemorySettings, id: string) {
    this.name = join(path, id);
  }

  /** Only what is new is fetched. */
  async items(known: KnownMemories): Promise<readonly string[]> {
    const [{ memories }, earlier] = [await this.store.openShared(), known.get(this.name)];
    const { first, items } = await memories.after(this.name, earlier?.last ?? 0);
    // After a purge, all that there is has come since.
    const now = earlier && earlier.first === first ? earlier : { first, last: 0, lines: [] as string[] };
    for (const { id, item } of items) {
      // Another search may have added it meanwhile.
      if (id > now.last && id >= (first ?? Infinity)) now.last = (now.lines.push(item), id);
    }
    known.set(this.name, now);
    return now.lines;
  }

  async add(section: Section, item: string, by: Actor): Promise<void> {
    if (await (await this.store.openShared()).memories.add(this.name, section, item, by, MAX_DATA_BYTES)) return;
    const message = `Cannot write ${cite(this.name)}: it would be larger than the limit of ${
      showMegabytes(MAX_DATA_BYTES)
    }`;
    throw new Failure("limit", message, "Use :memory purge");
  }

  /** As `memory.md` would have it. Empty if it has no item. */
  async read(): Promise<string> {
    const { items } = await (await this.store.openShared()).memories.after(this.name, 0);
    return Object.entries(SECTIONS).flatMap(([name, heading]) => {
      const lines = items.filter(({ section }) => section === name).map(({ item }) => `- ${item}`);
      return lines.length > 0 ? [[heading, ...lines].join("\n")] : [];
    }).join("\n\n");
  }

  async purge(): Promise<void> {
    await (await this.store.openShared()).memories.purge(this.name);
  }
}
