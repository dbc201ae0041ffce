import { type Deliveries, type Fingerprint, REMEMBERED, type Repeat } from "../store.ts";
import type { Database, Query, Sql } from "./database.ts";
import type { Queue } from "./queue.ts";
import { enqueue } from "./runs.ts";

export function deliveriesIn(db: Database, queue: Queue): Deliveries {
  return {
    accept: (fingerprint, run) =>
      db.writeDurably(function* (sql) {
        const repeat = yield* repeatOf(sql, fingerprint);
        if (repeat) return repeat;
        yield* remember(sql, fingerprint, true, run?.id);
        if (run) yield* enqueue(sql, queue, run);
      }),

    passOver: (fingerprint) =>
      db.write(function* (sql) {
        return (yield* repeatOf(sql, fingerprint)) ?? void (yield* remember(sql, fingerprint, false));
      }),

    carryOver: (keys) =>
      db.writeDurably(function* (sql) {
        const insert =
          "INSERT INTO deliveries (key, accepted, created) VALUES (?, 1, ?) ON CONFLICT (key) DO UPDATE SET accepted = 1";
        for (const key of keys) yield* sql.run(insert, key, sql.now);
      }),
  };
}

function* repeatOf(sql: Sql, { key, formerKey, label }: Fingerprint): Query<Repeat | undefined> {
  yield* sql.lock("delivery", key);
  const earlier = yield* sql.get<{ label?: string; accepted: number; run?: string }>(
    "SELECT label, accepted, run FROM deliveries WHERE key IN (?, ?)",
    ...[key, formerKey],
  );
  const hasOtherLabel = earlier?.label !== undefined && earlier.label !== label;
  return earlier?.accepted || hasOtherLabel ? { hasOtherLabel, run: earlier.run } : undefined;
}

function* remember(sql: Sql, { key, label }: Fingerprint, isAccepted: boolean, run?: string): Query<void> {
  yield* sql.run("DELETE FROM deliveries WHERE key = ?", key);
  const { id } = (yield* sql.get<{ id: number }>(
    "INSERT INTO deliveries (key, label, accepted, run, created) VALUES (?, ?, ?, ?, ?) RETURNING id",
    ...[key, label, Number(isAccepted), run, sql.now],
  ))!;
  // Two may go for each that comes, so the list shrinks again after a busy month.
  yield* sql.run(
    "DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries ORDER BY id LIMIT 2) AND id <= ? AND created < ?",
    ...[id - REMEMBERED.deliveries, sql.now - REMEMBERED.milliseconds],
  );
}
