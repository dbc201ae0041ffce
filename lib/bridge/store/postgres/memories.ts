import { Buffer } from "node:buffer";
import type { Database } from "../sql/database.ts";
import type { Queue } from "../sql/queue.ts";
import { applyOnce } from "../sql/state.ts";
import type { Memories, MemoryItem } from "../store.ts";

export function memoriesIn(db: Database, queue: Queue): Memories {
  return {
    add: (memory, section, item, by, mostBytes) =>
      db.writeDurably((sql) =>
        applyOnce(sql, queue, by, function* () {
          // So items come into sight in the order of their ids.
          yield* sql.lock("memory", memory);
          const newest = "SELECT bytes FROM memories WHERE memory = ? ORDER BY id DESC LIMIT 1";
          const bytes = ((yield* sql.get<{ bytes: number }>(newest, memory))?.bytes ?? 0) + Buffer.byteLength(item);
          const insert = "INSERT INTO memories (memory, section, item, bytes) VALUES (?, ?, ?, ?)";
          return bytes <= mostBytes && (yield* sql.run(insert, memory, section, item, bytes)) > 0;
        })
      ),

    after: (memory, id) =>
      db.read(function* (sql) {
        const select = "SELECT id, section, item FROM memories WHERE memory = ? AND id > ? ORDER BY id";
        const items = yield* sql.all<MemoryItem>(select, memory, id);
        const oldest = "SELECT min(id) AS first FROM memories WHERE memory = ?";
        return { items, ...yield* sql.get<{ first?: number }>(oldest, memory) };
      }),

    purge: (memory) =>
      db.writeDurably(function* (sql) {
        yield* sql.lock("memory", memory);
        yield* sql.run("DELETE FROM memories WHERE memory = ?", memory);
      }),
  };
}
