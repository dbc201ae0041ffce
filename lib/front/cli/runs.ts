/** `symbi runs`. */

import { Failure } from "../../base/diagnostic.ts";
import { cite, counted, listed, printable } from "../../base/text.ts";
import { type Runs, shortId, type Status, STATUSES, type Store } from "../../bridge/store/store.ts";
import type { Project } from "../../project/project.ts";
import { showTree } from "../../runtime/trace/tree.ts";
import { cancelRun, findRun } from "../../session/stored/by_hand.ts";
import { runDetails, runTable } from "../../session/stored/reports.ts";
import { storedEvents, traceOf } from "../../session/stored/traces.ts";
import { runView, summaryView } from "../../session/stored/views.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import { UsageError } from "./command.ts";
import { follow, whatNext } from "./follow.ts";

const USUAL_LIMIT = 50;

export async function list(
  runs: Runs,
  options: { json?: boolean; status?: string; limit?: string },
  stdout: Output,
): Promise<void> {
  const { json, status, limit: given } = options;
  if (status !== undefined && !STATUSES.includes(status as Status)) {
    throw new UsageError(`There is no status ${cite(status)}`, `Use ${listed(STATUSES, "or")}`);
  }
  if (given !== undefined && !/^[1-9]\d{0,8}$/.test(given)) {
    throw new UsageError("--limit needs a whole number above zero");
  }
  // A program is given all, since it would not see that some were left out.
  const limit = given === undefined ? json ? Number.MAX_SAFE_INTEGER - 1 : USUAL_LIMIT : Number(given);
  const found = await runs.list({ limit: limit + 1, status: status as Status });
  const shown = found.slice(0, limit).map(summaryView);
  if (json) return stdout.writeJson(shown);
  stdout.writeLine(runTable(shown));
  if (found.length > limit) stdout.writeLine("There are earlier runs. --limit shows more");
}

export async function show(
  { runs, events }: Store,
  prefix: string | undefined,
  { json, full }: { json?: boolean; full?: boolean },
  stdout: Output,
): Promise<void> {
  const id = prefix ?? (await runs.list({ limit: 1 })).at(0)?.id;
  if (id === undefined) throw new Failure("command", "No run is stored", "Start one with symbi run");
  const run = await findRun(runs, id);
  const spans = await traceOf(storedEvents(events, run.id), run);
  if (json) return stdout.writeJson({ ...runView(run), ...full && { spans } });
  const tree = showTree(spans, { full, paint: stdout.paint, width: stdout.isScreen ? stdout.width - 1 : undefined });
  const next = run.status === "in_doubt" ? printable(whatNext(run).join("\n")) : "";
  stdout.writeLine([runDetails(runView(run)), tree, next].filter(Boolean).join("\n\n"));
}

export function resume(
  project: Project,
  prefix: string,
  { retry, fail }: { retry?: boolean; fail?: boolean },
  outputs: Outputs,
): Promise<number> {
  if (retry && fail) throw new UsageError("Choose one of --retry and --fail");
  const settling = retry ? "retry" : fail ? "fail" : undefined;
  return follow(project, outputs, (session, options) => session.resume(prefix, { ...options, settling }));
}

export async function cancel(runs: Runs, prefix: string, stdout: Output): Promise<void> {
  stdout.writeLine(`Cancelled the run ${shortId(await cancelRun(runs, prefix))}`);
}

export async function prune(
  { runs, now }: Store,
  { config: { runs: { keep } } }: Project,
  stdout: Output,
): Promise<void> {
  stdout.writeLine(
    `Forgot ${counted(await runs.prune(now() - keep.amount), "run")} that ended more than ${keep} ago`,
  );
}
