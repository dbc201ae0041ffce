/** The migration that makes runs searchable, and counts what they spent, does so for those that are there already. */

import { tryParseJson } from "../../../base/plain_json.ts";
import type { Query, Sql } from "./database.ts";
import { excerptOf, keepEndingWords, keepStartWords } from "./listing.ts";

/** An input may take many megabytes. */
const AT_ONCE = 50;

interface Row {
  readonly rowid: number;
  readonly id: string;
  readonly agent: string;
  readonly caller?: string;
  readonly note?: string;
  readonly start: string;
  readonly result?: string;
  readonly error?: string;
}

const NEXT_RUNS = `SELECT runs.rowid AS rowid, id, agent, caller, note, start, result, error
  FROM runs JOIN starts ON starts.run = id LEFT JOIN endings ON endings.run = id
  WHERE runs.rowid > ? ORDER BY runs.rowid LIMIT ${AT_ONCE}`;

const SPENDING = `SELECT event FROM events WHERE run = ? AND event LIKE '%"type":"TokensUsed"%'`;

export function* backfillListing(sql: Sql): Query<void> {
  for (let rows, last = 0; (rows = yield* sql.all<Row>(NEXT_RUNS, last)).length > 0; last = rows.at(-1)!.rowid) {
    for (const { id, agent, caller, note, start, result, error } of rows) {
      const { input } = fieldsOf<{ input: string }>(start);
      yield* keepStartWords(sql, { id, agent, caller, input });
      yield* keepEndingWords(sql, id, fieldsOf<{ message: string }>(error).message ?? result ?? note);
      const events = yield* sql.all<{ event: string }>(SPENDING, id);
      const spent = events.map(({ event }) => fieldsOf<{ tokens: number; cost: number }>(event));
      const [tokens, cost] = (["tokens", "cost"] as const).map((key) =>
        sumOf(spent.flatMap((each) => each[key] ?? []))
      );
      yield* sql.run(
        "UPDATE runs SET excerpt = ?, tokens = ?, cost = ? WHERE id = ?",
        excerptOf(input),
        tokens,
        cost,
        id,
      );
    }
  }
}

/** One damaged run must not keep the whole store shut. */
function fieldsOf<T>(json = "{}"): Partial<T> {
  return tryParseJson(json) ?? {};
}

function sumOf(amounts: readonly number[]): number | undefined {
  return amounts.length > 0 ? amounts.reduce((sum, amount) => sum + amount) : undefined;
}
