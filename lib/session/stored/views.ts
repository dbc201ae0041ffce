/** Runs and approvals as JSON, which is the same from the command line, the API and MCP. */

import { rawJson } from "../../base/plain_json.ts";
import type { Approval, RunSummary, StoredRun } from "../../bridge/store/store.ts";

/** Times are in ISO form. */
export interface RunView extends Omit<RunSummary, "created" | "updated" | "due">, Pick<StoredRun, "error"> {
  readonly created: string;
  readonly updated: string;
  readonly due?: string;
  /** Both are `verbatim`. */
  readonly input?: unknown;
  readonly result?: unknown;
}

export interface ApprovalView extends Pick<Approval, "id" | "run" | "agent" | "tool" | "arguments" | "question"> {
  readonly created: string;
  readonly expires: string;
}

export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

/** JSON text as data that `JSON.stringify` writes back with its numbers just as they were. */
export function verbatim(json: string | undefined): unknown {
  return json && JSON.parse(
    json,
    (_key, value, context?: { source?: string }) => typeof value === "number" ? rawJson(context!.source!) : value,
  );
}

export function summaryView(
  { id, agent, kind, caller, status, created, updated, due, note, retries, excerpt, tokens, cost }: RunSummary,
): RunView {
  const times = {
    created: isoTime(created),
    updated: isoTime(updated),
    due: due === undefined ? undefined : isoTime(due),
  };
  return { id, agent, kind, caller, status, ...times, note, retries, excerpt, tokens, cost };
}

export function runView(run: StoredRun): RunView {
  const { input }: { input?: string } = JSON.parse(run.start);
  return {
    ...summaryView(run),
    excerpt: undefined,
    input: verbatim(input),
    result: verbatim(run.result),
    error: run.error,
  };
}

export function approvalView(
  { id, run, agent, tool, arguments: args, question, created, expires }: Approval,
): ApprovalView {
  return { id, run, agent, tool, arguments: args, question, created: isoTime(created), expires: isoTime(expires) };
}

/** Completes "can no longer be decided: …". */
export function whyClosed({ verdict, expires }: Approval): string {
  if (verdict?.by !== undefined) return `${verdict.by} has ${verdict.approved ? "approved" : "denied"} it`;
  return expires <= Date.now() ? `it expired at ${isoTime(expires)}` : "its run has ended";
}
