/** Finding runs, and counting them over time. */

import { setImmediate as nextTurn } from "node:timers/promises";
import { shorten } from "../../../base/text.ts";
import { type NewRun, type Period, type RunQuery, type RunSummary, SEARCHED, type Tally } from "../store.ts";
import { type Database, type Parameter, type Query, rangeOf, type Sql } from "./database.ts";

export const SUMMARY = "id, agent, kind, caller, status, created, updated, due, note, retries, excerpt, tokens, cost";

/** A search may read every run, and on SQLite nothing else happens in the process while it reads. */
const SEARCHED_AT_ONCE = 5000;

const LONGEST_EXCERPT = 160;

type Test = readonly [test: string, ...parameters: Parameter[]];

export async function listRuns(db: Database, query: RunQuery): Promise<RunSummary[]> {
  const { limit, status, prefix, caller, before, search = "" } = query;
  const tests: Test[] = [
    ...scopeOf(query),
    ["status = ?", status],
    ["id >= ? AND id < ?", ...prefix === undefined ? [] : rangeOf(prefix)],
    ["caller = ?", caller],
    ["runs.rowid < (SELECT rowid FROM runs WHERE id = ?)", before],
  ];
  const newest = (table: "runs" | "words", count: number, more: Test[] = []) => {
    // SQLite reads the tables of a cross join in their order, and so looks up only the runs whose words match.
    const from = table === "runs" ? table : "words CROSS JOIN runs";
    const [where, ...parameters] = allOf([...tests, ...more]);
    const select = `SELECT ${SUMMARY} FROM ${from} WHERE ${where} ORDER BY ${table}.rowid DESC LIMIT ?`;
    return db.read((sql) => sql.all<RunSummary>(select, ...parameters, count));
  };
  if (query.agents?.length === 0) return [];
  const words = (folded(search).match(/\S+/g) ?? []).map((word): Test => [
    String.raw`start || ' ' || coalesce(ending, '') LIKE ? ESCAPE '\'`,
    `%${word.replace(/[\\%_]/g, "\\$&")}%`,
  ]);
  if (words.length === 0) return await newest("runs", limit);

  const ends = "SELECT (SELECT min(rowid) FROM words) AS first, (SELECT max(rowid) FROM words) AS last";
  const { first = 1, last = 0 } = (await db.read((sql) => sql.get<{ first?: number; last?: number }>(ends)))!;
  const found: RunSummary[] = [];
  for (let top = last; top >= first && found.length < limit; top -= SEARCHED_AT_ONCE) {
    const stretch: Test = ["run = id AND words.rowid > ? AND words.rowid <= ?", top - SEARCHED_AT_ONCE, top];
    found.push(...await newest("words", limit - found.length, [stretch, ...words]));
    await nextTurn();
  }
  return found;
}

export function tallyRuns(db: Database, period: Period, step: number, agents?: readonly string[]): Promise<Tally[]> {
  if (agents?.length === 0) return Promise.resolve([]);
  const [where, ...parameters] = allOf(scopeOf({ ...period, agents }));
  const select = `SELECT CAST(created - ? AS bigint) / CAST(? AS bigint) AS step, count(*) AS runs,
      count(*) FILTER (WHERE status = 'failed') AS failed, coalesce(sum(tokens), 0) AS tokens, coalesce(sum(cost), 0) AS cost
    FROM runs WHERE ${where} GROUP BY step ORDER BY step`;
  return db.read((sql) => sql.all<Tally>(select, period.since, step, ...parameters));
}

export function excerptOf(input: string | undefined): string | undefined {
  return input && shorten(input, LONGEST_EXCERPT);
}

export function keepStartWords(sql: Sql, run: Pick<NewRun, "id" | "agent" | "caller" | "input">): Query<number> {
  const { id, agent, caller = "", input = "" } = run;
  const insert = "INSERT INTO words (rowid, run, start) SELECT rowid, id, ? FROM runs WHERE id = ?";
  return sql.run(insert, [id, agent, caller, input].map(folded).join(" "), id);
}

export function keepEndingWords(sql: Sql, id: string, ending = ""): Query<number> {
  return sql.run("UPDATE words SET ending = ? WHERE run = ?", folded(ending), id);
}

/** Here, since both databases would change only the case of ASCII. */
function folded(text: string): string {
  return text.slice(0, SEARCHED).toWellFormed().normalize("NFKC").toLowerCase().replaceAll("\0", " ");
}

function scopeOf({ agents, since, until }: Pick<RunQuery, "agents" | "since" | "until">): Test[] {
  return [[`agent IN (${agents?.map(() => "?")})`, ...agents ?? []], ["created >= ?", since], ["created < ?", until]];
}

/** A test without a parameter is not asked. */
function allOf(tests: readonly Test[]): Test {
  const asked = tests.filter(([, first]) => first !== undefined);
  return [asked.map(([test]) => test).join(" AND ") || "true", ...asked.flatMap(([, ...parameters]) => parameters)];
}
