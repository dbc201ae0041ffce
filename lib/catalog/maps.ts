import type { Page } from "./entry.ts";

export const MAPS: Page = {
  topic: "maps",
  title: "Maps",
  entries: [
    {
      signature: "keys(of: map) -> list",
      doc: "The keys, in the order they were added.",
      gives: ["string"],
      example: ["keys({b: 1, a: 2})", '["b", "a"]'],
    },
    {
      signature: "values(of: map) -> list",
      doc: "The values, in the order of their keys.",
      gives: ["item"],
      example: ["values({b: 1, a: 2})", "[1, 2]"],
    },
    {
      signature: "entries(of: map) -> list",
      doc: "Pairs of each key and its value.",
      example: ["entries({a: 1})", '[["a", 1]]'],
      aliases: ["items"],
    },
    {
      signature: "from_entries(pairs: list) -> map",
      doc: "A map made of pairs of a key and a value.",
      example: ['from_entries([["a", 1]])', "{a: 1}"],
    },
    {
      signature: "has(within: map, key: string) -> boolean",
      doc: "Whether a map has a key, even one whose value is null.",
      example: ['has({a: null}, "a")', "true"],
      aliases: ["has_key", "contains_key"],
      constantTime: true,
    },
    {
      signature: "remove(from: list | map, key: string | integer) -> any",
      doc: "Takes a key or index out, in place, and gives its value. A key that is not there gives null.",
      example: ['let m = {a: 1, b: 2}; remove(m, "a"); m', "{b: 2}"],
      constantTime: true,
      acts: true,
    },
    {
      signature: "merge(...maps: map) -> map",
      doc: "A new map with the entries of all. A later value wins.",
      example: ["merge({a: 1, b: 2}, {b: 3})", "{a: 1, b: 3}"],
    },
    {
      signature: "map_values(of: map, transform: function | string) -> map",
      doc: "A new map with each value transformed.",
      example: ["map_values({a: [1, 2]}, len)", "{a: 2}"],
    },
  ],
};
