/** Runs and approvals in words, for the command line and the prompt. */

import { alignColumns } from "../../base/style.ts";
import { textTable } from "../../base/table.ts";
import { printable, shorten } from "../../base/text.ts";
import { shortId } from "../../bridge/store/store.ts";
import type { ApprovalView, RunView } from "./views.ts";

const LONGEST_VALUE = 2000;

export function localTime(time: number | string): string {
  const local = new Date(time).toTemporalInstant().toZonedDateTimeISO(Temporal.Now.timeZoneId());
  return local.toPlainDateTime().toString({ smallestUnit: "second" }).replace("T", " ");
}

export function runTable(runs: readonly RunView[]): string {
  const rows = runs.map((
    { id, agent, status, created, note = "" },
  ) => [shortId(id), agent, status, localTime(created), shorten(note, 80)]);
  return rows.length > 0 ? textTable(["Run", "Agent", "Status", "Started", "Note"], rows) : "No runs";
}

export function runDetails(
  { id, agent, caller, status, created, updated, due, note, input, result, error }: RunView,
): string {
  const [Input, Result] = [input, result].map((value) =>
    value === undefined ? "" : shorten(JSON.stringify(value), LONGEST_VALUE)
  );
  const fields = {
    Run: id,
    Agent: agent,
    Caller: caller,
    Status: status,
    Started: localTime(created),
    Updated: localTime(updated),
    Due: due && localTime(due),
    Note: note,
    Input,
    Result,
    Error: error && error.message + (error.at ? ` (at ${error.at})` : ""),
    Hint: error?.hint,
  };
  return alignColumns(Object.entries(fields).flatMap(([name, text]) => text ? [[name, printable(text)]] : [])).join(
    "\n",
  );
}

export function approvalList(pending: readonly ApprovalView[]): string {
  const blocks = pending.map(({ id, run, expires, question }) =>
    printable(`${shortId(id)}  in the run ${shortId(run)}, until ${localTime(expires)}\n${question}`)
  );
  return blocks.join("\n\n") || "Nothing is waiting for approval";
}
