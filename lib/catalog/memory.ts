import type { Page } from "./entry.ts";

export const MEMORY: Page = {
  topic: "memory",
  title: "Memory",
  entries: [
    {
      signature: "memory_write(memory: any, item?: any, section?: string) -> null",
      doc:
        'Adds an item to the caller\'s memory. With one argument, that is the item. The sections are "facts", "procedures" and "patterns".',
      example: ['memory_write("Figs ripen in August")', "null"],
      effect: "write",
      needsNoCapability: true,
    },
    {
      signature: "memory_search(memory: string, query?: string | integer, limit?: integer) -> list",
      doc:
        "The items of the caller's memory that best match some words, up to `limit` (10). The name of the memory may be left out.",
      example: ['memory_write({fruit: "fig"}); memory_search("fig", limit: 1)', '[{fruit: "fig"}]'],
      effect: "read",
      needsNoCapability: true,
    },
  ],
};
