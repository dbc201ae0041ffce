import type { Key, StoredThreads } from "../store.ts";
import type { Database, Query, Sql } from "./database.ts";
import { fence, isAlive, type Queue } from "./queue.ts";

export function threadsIn(db: Database, queue: Queue): StoredThreads {
  return {
    async takeTurn({ agent, key }, { run, step }): Promise<string[] | undefined> {
      await queue.sweep();
      return db.write(function* (sql) {
        yield* fence(sql, queue, run);
        const turn = yield* lockThread(sql, { agent, key });
        const other = yield* sql.get<{ holder?: string }>(
          "SELECT holder FROM runs WHERE id = ? AND id != ?",
          turn,
          run,
        );
        if (yield* isAlive(sql, queue, other?.holder)) return undefined;
        yield* setTurn(sql, { agent, key }, run);
        const parts =
          "SELECT part FROM thread_parts WHERE agent = ? AND key = ? AND NOT (run = ? AND step = ?) ORDER BY id";
        return (yield* sql.all<{ part: string }>(parts, agent, key, run, step)).map(({ part }) => part);
      });
    },

    addPart: ({ agent, key }, { run, step }, part) =>
      db.write(function* (sql) {
        yield* fence(sql, queue, run);
        const turn = yield* lockThread(sql, { agent, key });
        yield* setTurn(sql, { agent, key }, turn === run ? undefined : turn);
        const change = "UPDATE thread_parts SET part = ?5 WHERE agent = ?1 AND key = ?2 AND run = ?3 AND step = ?4";
        const insert = "INSERT INTO thread_parts (agent, key, run, step, part) VALUES (?, ?, ?, ?, ?)";
        const values = [agent, key, run, step, part];
        if ((yield* sql.run(change, ...values)) === 0) yield* sql.run(insert, ...values);
      }),
  };
}

/** Those that were last used before then. */
export function* pruneThreads(sql: Sql, before: number): Query<void> {
  const isOld = "updated < ? AND turn IS NULL";
  // This locks them, so that none is taken up between the loss of its parts and its own.
  if ((yield* sql.run(`UPDATE threads SET updated = updated WHERE ${isOld}`, before)) === 0) return;
  yield* sql.run(
    `DELETE FROM thread_parts WHERE (agent, key) IN (SELECT agent, key FROM threads WHERE ${isOld})`,
    before,
  );
  yield* sql.run(`DELETE FROM threads WHERE ${isOld}`, before);
}

/** Gives the run whose turn it is. */
function* lockThread(sql: Sql, { agent, key }: Key): Query<string | undefined> {
  yield* sql.lock("thread", agent, key);
  return (yield* sql.get<{ turn?: string }>("SELECT turn FROM threads WHERE agent = ? AND key = ?", agent, key))?.turn;
}

function* setTurn(sql: Sql, { agent, key }: Key, turn: string | undefined): Query<void> {
  const change = "UPDATE threads SET turn = ?3, updated = ?4 WHERE agent = ?1 AND key = ?2";
  const values = [agent, key, turn, sql.now];
  if ((yield* sql.run(change, ...values)) === 0) yield* sql.run("INSERT INTO threads VALUES (?, ?, ?, ?)", ...values);
}
