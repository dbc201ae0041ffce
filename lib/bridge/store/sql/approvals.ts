import type { Approval, Approvals, Verdict } from "../store.ts";
import { type Database, type Parameter, type Query, rangeOf, type Sql } from "./database.ts";
import { fence, type Queue, wake } from "./queue.ts";

type Row = Omit<Approval, "arguments" | "verdict"> & { readonly arguments: string; readonly verdict?: string };

const IS_OPEN = `verdict IS NULL AND expires > ?1
  AND (SELECT status FROM runs WHERE runs.id = run) IN ('queued', 'running', 'waiting', 'in_doubt')`;

export function approvalsIn(db: Database, queue: Queue): Approvals {
  return {
    ask: ({ run, step, digest, agent, tool, arguments: args, question, expires }) =>
      db.write(function* (sql) {
        yield* fence(sql, queue, run);
        yield* sql.run("DELETE FROM approvals WHERE run = ? AND step = ? AND digest != ?", run, step, digest);
        yield* sql.run(
          "INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO NOTHING",
          ...[crypto.randomUUID(), run, step, digest, agent, tool, JSON.stringify(args), question, sql.now, expires],
        );
        yield* sql.run(
          "UPDATE approvals SET verdict = ? WHERE run = ? AND step = ? AND verdict IS NULL AND expires <= ?",
          ...[JSON.stringify({ approved: false } satisfies Verdict), run, step, sql.now],
        );
        return (yield* where(sql, "run = ? AND step = ?", run, step))[0];
      }),

    pending: () => db.read((sql) => where(sql, `${IS_OPEN} ORDER BY created`, sql.now)),

    find: (prefix) => db.read((sql) => where(sql, "id >= ? AND id < ? LIMIT 10", ...rangeOf(prefix))),

    decide: (id, verdict) =>
      db.writeDurably(function* (sql) {
        // A run that is being parked either sees the verdict, or is seen to wait.
        const ofApproval = "SELECT id FROM runs WHERE id = (SELECT run FROM approvals WHERE id = ?)";
        const run = yield* sql.locked<{ id: string }>(ofApproval, id);
        const change = `UPDATE approvals SET verdict = ?2 WHERE id = ?3 AND ${IS_OPEN}`;
        if (!run || (yield* sql.run(change, sql.now, JSON.stringify(verdict), id)) === 0) return false;
        yield* wake(sql, queue, run.id);
        return true;
      }),
  };
}

function* where(sql: Sql, test: string, ...parameters: Parameter[]): Query<Approval[]> {
  const rows = yield* sql.all<Row>(`SELECT * FROM approvals WHERE ${test}`, ...parameters);
  return rows.map((row) => ({
    ...row,
    arguments: JSON.parse(row.arguments),
    verdict: row.verdict && JSON.parse(row.verdict),
  }));
}
