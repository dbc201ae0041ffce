/** `symbi policy diff`. */

import type { Paint } from "../../base/style.ts";
import { counted, printable, shorten } from "../../base/text.ts";
import { type Runs, shortId } from "../../bridge/store/store.ts";
import type { Project } from "../../project/project.ts";
import { type Change, diffPolicy, type PolicyDiff, type Ruling } from "../../session/stored/policy_diff.ts";
import type { Outputs } from "../terminal/output.ts";
import { StatusLine } from "../terminal/status.ts";
import { INCOMPLETE } from "./command.ts";

/** Of each direction. */
const MOST_SHOWN = 10;
const LONGEST_REQUEST = 100;

/** From the least that a verdict grants to the most. */
const VERDICTS: Readonly<Record<Ruling["verdict"], string>> = {
  denied: "denied",
  needs_approval: "needs approval",
  allowed: "allowed",
};

/** Gives the exit status. */
export async function policyDiff(
  project: Project,
  runs: Runs,
  { json }: { json?: boolean },
  { stdout, stderr }: Outputs,
): Promise<number> {
  const total = Object.values(await runs.counts()).reduce((sum, count) => sum + count, 0);
  const status = new StatusLine(stderr);
  const progress = (fraction: number) => status.progress(`Judging ${counted(total, "run")}`, fraction);
  const diff = await diffPolicy(project, runs, (done) => done % 50 || progress(done / total)).finally(() =>
    progress(1)
  );
  if (json) stdout.writeJson(dataOf(diff));
  else stdout.writeLine(report(diff, stdout.paint).join("\n"));
  return diff.changes.length > 0 ? 1 : diff.unjudged.size > 0 || diff.runs === 0 ? INCOMPLETE : 0;
}

function directionOf({ before, now }: Change): "looser" | "stricter" {
  const order = Object.keys(VERDICTS);
  return order.indexOf(now.verdict) > order.indexOf(before.verdict) ? "looser" : "stricter";
}

function changedIn(changes: readonly Change[]): number {
  return changes.reduce((sum, { decisions }) => sum + decisions, 0);
}

function dataOf({ runs, decisions, changes, unjudged }: PolicyDiff): object {
  return {
    runs,
    decisions,
    changed: changedIn(changes),
    changes: changes.map((change) => ({ direction: directionOf(change), ...change })),
    unjudged: Array.from(unjudged, ([reason, runs]) => ({ reason, runs })),
  };
}

function report({ runs, decisions, changes, unjudged }: PolicyDiff, paint: Paint): string[] {
  if (runs === 0) return ["There is no stored run to put to the policy"];
  const { looser = [], stricter = [] } = Object.groupBy(changes, directionOf);
  const affected = new Set(changes.flatMap(({ runs }) => runs)).size;
  const judged = `${counted(decisions, "decision")} in ${counted(runs, "run")}`;
  const verdict = changes.length > 0
    ? `${paint("bold", `${counted(changedIn(changes), "decision")} would change`)}, in ${counted(affected, "run")}`
    : unjudged.size > 0
    ? paint("bold", "No decision that was judged would change")
    : paint("green", "No decision would change");
  return [
    ...section(paint("yellow", "Looser now"), looser, paint),
    ...section(paint("red", "Stricter now"), stricter, paint),
    ...Array.from(
      unjudged,
      ([reason, ids]) =>
        `${paint("yellow", "Not judged in full")}: ${counted(ids.length, "run")}, such as ${shortId(ids[0])}. ${
          printable(reason)
        }`,
    ),
    `${verdict}. Judged: ${judged}`,
  ];
}

function section(title: string, changes: readonly Change[], paint: Paint): string[] {
  if (changes.length === 0) return [];
  const left = changes.slice(MOST_SHOWN);
  return [
    title,
    ...changes.slice(0, MOST_SHOWN).flatMap((change) => [...describe(change, paint), ""]),
    ...left.length > 0 ? [`  … and ${counted(changedIn(left), "more decision")}. --json has them all`, ""] : [],
  ];
}

function describe({ principal, action, before, now, decisions, runs, examples }: Change, paint: Paint): string[] {
  const extent = `${counted(decisions, "decision")} in ${counted(runs.length, "run")}`;
  const ruled = ({ verdict, cause }: Ruling) => printable(`${VERDICTS[verdict]}: ${cause}`);
  return [
    `  ${paint("bold", printable(`${principal}: ${action}`))} (${extent})`,
    `    was  ${ruled(before)}`,
    `    now  ${ruled(now)}`,
    ...examples.map(({ run, request }) =>
      paint("dim", `    ${shortId(run)}  ${printable(shorten(request, LONGEST_REQUEST))}`)
    ),
  ];
}
