/** The lines of a server's log. Each has the time, a path or a run, and what became of that. */

import { shorten } from "../../base/text.ts";
import { shortId, type Status } from "../../bridge/store/store.ts";

export function logLine(subject: string, text: string): string {
  return `${new Date().toISOString()} ${shorten(subject, 100)} ${shorten(text, 1000).replace(/\s+/g, " ")}`;
}

export function runName(id: string): string {
  return `run ${shortId(id)}`;
}

/** `at` is where it failed. */
export function describeEnding(agent: string, status: Status, detail = "", at?: string): string {
  const text = shorten(detail, status === "completed" ? 200 : 500) + (at ? ` (at ${at})` : "");
  return `${agent} ${status === "completed" ? "finished" : status}${text && `: ${text}`}`;
}
