/** A run as server-sent events. They are read from the store, so it does not matter which process executes it. */

import { hasEnded, type RunSummary, type Status } from "../../bridge/store/store.ts";
import { type Span, Trace } from "../../runtime/trace/trace.ts";
import type { Service } from "../../session/service/service.ts";
import { closeIfEnded } from "../../session/stored/traces.ts";
import { runView } from "../../session/stored/views.ts";
import type { Exchange } from "./route.ts";

const AT_ONCE = 500;

/** A proxy closes a connection that is silent for long. */
const KEEP_ALIVE_MS = 15_000;

export function eventStream(
  { service, caller, signal }: Exchange<unknown, unknown>,
  id: string,
  after: number,
): Response {
  const gone = new AbortController();
  const told = caller.scopes.includes("read") ? (event: string) => event : withoutInsides;
  const chunks = frames(service, id, after, told, AbortSignal.any([signal, gone.signal]));
  const body = new ReadableStream<Uint8Array>({
    async pull(stream): Promise<void> {
      // If the store fails, the client connects again and goes on.
      const { done, value } = await chunks.next().catch(() => ({ done: true, value: "" }));
      if (gone.signal.aborted) return;
      if (done) stream.close();
      else stream.enqueue(new TextEncoder().encode(value || ":\n\n"));
    },
    async cancel(): Promise<void> {
      gone.abort();
      await chunks.return(undefined);
    },
  });
  return new Response(body, {
    headers: { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" },
  });
}

/** Whoever may only start an agent is not shown its prompts, what its tools gave it, or the rules that bind it. */
function withoutInsides(event: string): string {
  return JSON.stringify({ ...JSON.parse(event), messages: undefined, result: undefined, grounds: undefined });
}

async function* frames(
  { store, changes }: Service,
  id: string,
  after: number,
  asTold: (event: string) => string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let { after } = telling;
  let told: Status | undefined;
  let spokeAt = Date.now();
  for await (const _ of changes.of(id, signal)) {
    // Before the events, so that those of a run that has ended are all there.
    const run = await store.runs.summary(id);
    if (!run) return;
    for (let events; (events = await store.events.after(id, after, AT_ONCE)).length > 0; spokeAt = Date.now()) {
      yield events.map((event) => `id: ${++after}\ndata: ${asTold(event)}\n\n`).join("");
    }
    const changed = run.status === told ? undefined : await store.runs.get(id);
    if (changed?.status === run.status) {
      yield `${telling.upTo?.(run) ?? ""}event: status\ndata: ${JSON.stringify(runView(changed))}\n\n`;
    } else if (changed) continue;
    if (hasEnded(told = run.status)) return;
    if (Date.now() - spokeAt < KEEP_ALIVE_MS) continue;
    spokeAt = Date.now();
    yield ":\n\n";
  }
}
