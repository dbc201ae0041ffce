/** A run as server-sent events. They are read from the store, so it does not matter which process executes it. */

import { hasEnded, type Status } from "../../bridge/store/store.ts";
import type { Service } from "../../session/service/service.ts";
import { runView } from "../../session/stored/views.ts";
import type { Exchange } from "./route.ts";
import type { StreamFormat } from "./stream_formats.ts";

const AT_ONCE = 500;

/** A proxy closes a connection that is silent for long. */
const KEEP_ALIVE_MS = 15_000;

export function eventStream(
  { service, signal }: Exchange<unknown, unknown>,
  id: string,
  format: StreamFormat,
): Response {
  const gone = new AbortController();
  const chunks = frames(service, id, format, AbortSignal.any([signal, gone.signal]));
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

async function* frames(
  { store, changes }: Service,
  id: string,
  format: StreamFormat,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let { after } = format;
  let told: Status | undefined;
  let spokeAt = Date.now();
  for await (const _ of changes.of(id, signal)) {
    // Before the events, so that those of a run that has ended are all there.
    const run = await store.runs.summary(id);
    if (!run) return;
    for (let events; (events = await store.events.after(id, after, AT_ONCE)).length > 0; spokeAt = Date.now()) {
      yield format.framesOf(events, after);
      after += events.length;
    }
    const changed = run.status === told ? undefined : await store.runs.get(id);
    if (changed?.status === run.status) {
      yield `${format.beforeStatus?.(run) ?? ""}event: status\ndata: ${JSON.stringify(runView(changed))}\n\n`;
    } else if (changed) continue;
    if (hasEnded(told = run.status)) return;
    if (Date.now() - spokeAt < KEEP_ALIVE_MS) continue;
    spokeAt = Date.now();
    yield ":\n\n";
  }
}
