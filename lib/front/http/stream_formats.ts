/** What a stream makes of a run's stored events: the events themselves, or the spans that they change. */

import type { RunSummary } from "../../bridge/store/store.ts";
import type { RunEvent } from "../../eval/events.ts";
import type { Span } from "../../runtime/trace/span.ts";
import { Tracer } from "../../runtime/trace/tracer.ts";
import type { Caller } from "../../session/service/tokens.ts";
import { closeIfEnded } from "../../session/stored/traces.ts";

const OF_PROGRESS = "type time run parent root task agent milliseconds effect decision tokens cost toolCalls"
  .split(" ") as (keyof RunEvent)[];

export interface StreamFormat {
  /** How many events are left out at the start. */
  readonly after: number;
  /** `before` is how many came before these. */
  framesOf(events: readonly string[], before: number): string;
  beforeStatus?(run: RunSummary): string;
}

export function asEvents({ scopes }: Caller, after: number): StreamFormat {
  const told = scopes.includes("read") ? (event: string) => event : withoutInsides;
  return {
    after,
    framesOf: (events, before) => events.map((event, i) => `id: ${before + i + 1}\ndata: ${told(event)}\n\n`).join(""),
  };
}

/**
 * Whoever may only start an agent follows its progress and its replies, but is not shown its prompts, what passed between
 * it and its tools, or the rules that bind it. The fields are listed, so that a new one is not told by mistake.
 */
function withoutInsides(json: string): string {
  const event: RunEvent = JSON.parse(json);
  const isDenial = event.type === "EffectDenied" || event.decision === "denied";
  return JSON.stringify({
    ...Object.fromEntries(OF_PROGRESS.map((field) => [field, event[field]])),
    // These may quote a rule, or what a tool said.
    detail: event.type === "Warned" ? "" : event.detail,
    error: event.error && (isDenial ? "It was denied" : "It failed"),
  });
}

/** A span comes again whenever it changes, but its prompt and its input, which may be long, come once. */
export function asSpans(): StreamFormat {
  const tracer = new Tracer();
  const [withPrompt, withInput] = [new WeakSet<Span>(), new WeakSet<Span>()];
  function news(span: Span): Span {
    const messages = withPrompt.has(span) ? undefined : span.messages;
    const input = withInput.has(span) ? undefined : span.input;
    if (messages) withPrompt.add(span);
    if (input !== undefined) withInput.add(span);
    return { ...span, messages, input };
  }
  function frameOf(changed: readonly Span[]): string {
    const spans = [...new Set(changed)].sort((a, b) => a.id - b.id).map(news);
    return spans.length > 0 ? `event: spans\ndata: ${JSON.stringify(spans)}\n\n` : "";
  }
  return {
    after: 0,
    framesOf: (events) => frameOf(events.flatMap((event) => tracer.add(JSON.parse(event)))),
    beforeStatus: (run) => frameOf(closeIfEnded(tracer, run)),
  };
}
