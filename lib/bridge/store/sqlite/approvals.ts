import type { Approval, ApprovalRequest, Approvals, Verdict } from "../store.ts";
import { type Database, rangeOf } from "./database.ts";

type Row = Omit<Approval, "arguments" | "verdict"> & { readonly arguments: string; readonly verdict?: string };

const IS_OPEN = `verdict IS NULL AND expires > ?1
  AND (SELECT status FROM runs WHERE runs.id = run) IN ('queued', 'running', 'waiting', 'in_doubt')`;

export class SqliteApprovals implements Approvals {
  constructor(readonly db: Database) {}

  ask({ run, step, digest, agent, tool, arguments: args, question, expires }: ApprovalRequest): Promise<Approval> {
    const [{ db }, now] = [this, Date.now()];
    return db.write(() => {
      db.run("DELETE FROM approvals WHERE run = ? AND step = ? AND digest != ?", run, step, digest);
      db.run(
        "INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
        ...[crypto.randomUUID(), run, step, digest, agent, tool, JSON.stringify(args), question, now, expires],
      );
      db.run(
        "UPDATE approvals SET verdict = ? WHERE run = ? AND step = ? AND verdict IS NULL AND expires <= ?",
        ...[JSON.stringify({ approved: false } satisfies Verdict), run, step, now],
      );
      return this.#where("run = ? AND step = ?", run, step)[0];
    });
  }

  pending(): Promise<Approval[]> {
    return this.db.read(() => this.#where(`${IS_OPEN} ORDER BY created`, Date.now()));
  }

  find(prefix: string): Promise<Approval[]> {
    return this.db.read(() => this.#where("id >= ? AND id < ? LIMIT 10", ...rangeOf(prefix)));
  }

  decide(id: string, verdict: Verdict): Promise<boolean> {
    const [{ db }, now] = [this, Date.now()];
    return db.writeDurably(() => {
      if (
        db.run(`UPDATE approvals SET verdict = ?2 WHERE id = ?3 AND ${IS_OPEN}`, now, JSON.stringify(verdict), id) === 0
      ) {
        return false;
      }
      db.run(
        `UPDATE runs SET status = 'queued', due = ?, note = NULL
         WHERE status = 'waiting' AND id = (SELECT run FROM approvals WHERE id = ?)`,
        ...[now, id],
      );
      return true;
    });
  }

  #where(test: string, ...parameters: (string | number)[]): Approval[] {
    return this.db.all<Row>(`SELECT * FROM approvals WHERE ${test}`, ...parameters)
      .map((row) => ({
        ...row,
        arguments: JSON.parse(row.arguments),
        verdict: row.verdict && JSON.parse(row.verdict),
      }));
  }
}
