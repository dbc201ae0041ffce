import { type Deliveries, type Fingerprint, type NewRun, REMEMBERED, type Repeat } from "../store.ts";
import type { Database } from "./database.ts";
import type { SqliteRuns } from "./runs.ts";

export class SqliteDeliveries implements Deliveries {
  constructor(readonly db: Database, readonly runs: SqliteRuns) {}

  accept(fingerprint: Fingerprint, run?: NewRun): Promise<Repeat | undefined> {
    return this.db.writeDurably(() => {
      const repeat = this.#repeatOf(fingerprint);
      if (repeat) return repeat;
      this.#remember(fingerprint, true, run?.id);
      if (run) this.runs.insert(run, "queued");
    });
  }

  passOver(fingerprint: Fingerprint): Promise<Repeat | undefined> {
    return this.db.write(() => this.#repeatOf(fingerprint) ?? void this.#remember(fingerprint, false));
  }

  carryOver(keys: readonly string[]): Promise<void> {
    const sql =
      "INSERT INTO deliveries (key, accepted, created) VALUES (?, 1, ?) ON CONFLICT DO UPDATE SET accepted = 1";
    return this.db.writeDurably(() => keys.forEach((key) => this.db.run(sql, key, Date.now())));
  }

  #repeatOf({ key, formerKey, label }: Fingerprint): Repeat | undefined {
    const earlier = this.db.get<{ label?: string; accepted: number; run?: string }>(
      "SELECT label, accepted, run FROM deliveries WHERE key IN (?, ?)",
      ...[key, formerKey],
    );
    const hasOtherLabel = earlier?.label !== undefined && earlier.label !== label;
    return earlier?.accepted || hasOtherLabel ? { hasOtherLabel, run: earlier.run } : undefined;
  }

  #remember({ key, label }: Fingerprint, isAccepted: boolean, run?: string): void {
    const [{ db }, now] = [this, Date.now()];
    db.run(
      "REPLACE INTO deliveries (key, label, accepted, run, created) VALUES (?, ?, ?, ?, ?)",
      ...[key, label, Number(isAccepted), run, now],
    );
    // Two may go for each that comes, so the list shrinks again after a busy month.
    db.run(
      `DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries ORDER BY id LIMIT 2)
       AND id <= last_insert_rowid() - ? AND created < ?`,
      ...[REMEMBERED.deliveries, now - REMEMBERED.milliseconds],
    );
  }
}
