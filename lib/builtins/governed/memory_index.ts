/** Ranking the items of a memory by the words that they share with a query. */

import MiniSearch from "minisearch";
import type { Items } from "../../bridge/memory/items.ts";
import type { Meter } from "../../eval/meter.ts";
import { formsOf, isWorthCompleting, wordsIn } from "./memory_words.ts";

/** It follows a memory as that grows, so each item is indexed once. */
export class MemoryIndex {
  #index = emptyIndex();
  #lines: readonly string[] = [];

  /** The best first. Of two that match equally, the later says more about the present. */
  search(items: Items, query: string, meter: Meter): string[] {
    this.#catchUp(items, meter);
    return this.#index.search(query, { prefix: isWorthCompleting })
      .sort((a, b) => b.score - a.score || b.id - a.id).map(({ id }) => items.lines[id]);
  }

  #catchUp({ lines, count }: Items, meter: Meter): void {
    const indexed = this.#index.documentCount;
    const isContinued = indexed <= count &&
      (lines === this.#lines || this.#lines.slice(0, indexed).every((line, id) => line === lines[id]));
    if (!isContinued) this.#index = emptyIndex();
    this.#lines = lines;
    for (let id = this.#index.documentCount; id < count; id++) {
      meter.charge(lines[id].length);
      this.#index.add({ id, text: lines[id].replace(/\\[nrt]/g, " ") });
    }
  }
}

function emptyIndex(): MiniSearch {
  return new MiniSearch({ fields: ["text"], tokenize: wordsIn, processTerm: formsOf });
}
