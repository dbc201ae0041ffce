/** A snapshot of format 1 has today's shape. Its source is migrated, and so the offsets into it move. */

import { resolve } from "../../analysis/resolve.ts";
import { Source } from "../../base/source.ts";
import { parse } from "../../syntax/parse.ts";
import type { HeapEntry, SavedSession } from "../snapshot/format.ts";
import { migrateSource } from "./source1.ts";

export function migrateSnapshot(saved: SavedSession): SavedSession {
  const all = new Set(saved.variables.map(({ name }) => name));
  const sources = saved.sources.map((source) => {
    const assignable = new Set(source.variables);
    const { text, moved } = migrateSource(source.text, all, assignable);
    if (text === source.text) return { source, moved };
    const { all: procedures } = resolve(parse(new Source("", text)), (name) => assignable.has(name));
    const byBody = new Map(procedures.map((procedure) => [procedure.body.start, procedure]));
    return { source: { ...source, text }, moved, byBody, old: source.text };
  });

  /** A captured variable may be declared somewhere else now, so it is found by its name. Damage is left for `restore`. */
  function migrated(entry: HeapEntry): HeapEntry {
    if (!Array.isArray((entry as { captures?: unknown })?.captures) || !("captures" in entry)) return entry;
    const { moved, byBody, old } = sources[entry.source] ?? {};
    if (!byBody) return entry;
    const body = moved(entry.body);
    const bindings = [...byBody.get(body)?.captures ?? []];
    const placeOf = (at: number) => {
      const text = /^[\p{L}\p{M}\p{N}_]*/u.exec(old.slice(at, at + 1000))![0];
      return bindings.find(({ name }) => name.text === text)?.name.start ?? moved(at);
    };
    return { ...entry, body, captures: entry.captures.map((pair) => [placeOf(pair?.[0]), pair?.[1]]) };
  }

  return {
    ...saved,
    sources: sources.map(({ source }) => source),
    declarations: saved.declarations.map((each) => ({ ...each, start: sources[each.source]?.moved(each.start) ?? 0 })),
    heap: saved.heap.map(migrated),
  };
}
