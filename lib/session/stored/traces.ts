/** A stored run as spans. */

import { hasEnded, type RunSummary, type StoredEvents } from "../../bridge/store/store.ts";
import type { RunEvent } from "../../eval/events.ts";
import type { Span } from "../../runtime/trace/span.ts";
import { Trace } from "../../runtime/trace/trace.ts";
import type { Tracer } from "../../runtime/trace/tracer.ts";

const PAGE = 1000;

export async function* storedEvents(events: StoredEvents, run: string): AsyncGenerator<RunEvent> {
  for (let after = 0, page; (page = await events.after(run, after, PAGE)).length > 0;) {
    for (const text of page) yield { root: run, ...JSON.parse(text), sequence: after++ };
  }
}

export async function traceOf(events: AsyncIterable<RunEvent> | Iterable<RunEvent>, run?: Ended): Promise<Span[]> {
  const trace = new Trace();
  for await (const event of events) trace.add(event);
  if (run) closeIfEnded(trace, run);
  return trace.spans;
}

type Ended = Pick<RunSummary, "status" | "updated">;

/** Gives the spans that this changes. */
export function closeIfEnded(trace: Tracer, { status, updated }: Ended): Span[] {
  if (!hasEnded(status)) return [];
  return trace.close(status === "completed" ? "ok" : status === "failed" ? "failed" : "stopped", updated);
}
