import type { RunEvent } from "../../eval/events.ts";
import type { Span } from "./span.ts";
import { Tracer } from "./tracer.ts";

/** All the spans of one tree of runs. */
export class Trace extends Tracer {
  /** Each is at the place that its id names. They change as events are added. */
  readonly spans: Span[] = [];

  override add(event: RunEvent): Span[] {
    const changed = super.add(event);
    for (const span of changed) this.spans[span.id] = span;
    return changed;
  }
}
