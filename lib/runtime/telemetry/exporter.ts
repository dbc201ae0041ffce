/** Follows each tree of runs, and hands its spans to the SDK as they end. */

import { ROOT_CONTEXT, SpanStatusCode, trace, TraceFlags, type Tracer as SdkTracer } from "@opentelemetry/api";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import type { Environment } from "../../bridge/environment.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import type { RunEvent } from "../../eval/events.ts";
import { VERSION } from "../../project/version.ts";
import type { Span } from "../trace/span.ts";
import { Tracer } from "../trace/tracer.ts";
import { Collector } from "./collector.ts";
import { describe } from "./conventions.ts";

/** How long the end of a process waits for its last spans. */
const LAST_CHANCE_MS = 1000;

const BATCHES = {
  scheduledDelayMillis: 1000,
  maxExportBatchSize: 256,
  maxQueueSize: 8192,
  exportTimeoutMillis: 60_000,
};

/** The values by which the conventions' instrumentations ask for content on spans. */
const WITH_CONTENT = /^(?:true|span_only|span_and_event)$/i;

class Tree {
  readonly tracer: Tracer = new Tracer();
  readonly #ended = new WeakSet<Span>();
  /** How often each run that failed has been resumed. Each attempt is exported as a span of its own. */
  readonly #resumptions = new Map<number, number>();

  constructor(readonly root: string) {}

  readonly idOf = (span: number): string => sha256(`${this.root} ${span} ${this.#resumptions.get(span)}`).slice(0, 16);

  endedBy(event: RunEvent): Span[] {
    return this.tracer.add(event).filter((span) => {
      if (span.status !== "running") return !this.#ended.has(span) && this.#ended.add(span);
      if (this.#ended.delete(span)) this.#resumptions.set(span.id, (this.#resumptions.get(span.id) ?? 0) + 1);
      return false;
    });
  }
}

export class Exporter {
  readonly #trees = new Map<string, Tree>();
  readonly #collector: Collector;
  readonly #provider: TracerProvider;
  readonly #sdk: SdkTracer;
  readonly #withContent: boolean;
  /** Of the span that is being made. They follow from the run, so that all processes that execute it agree. */
  #ids = { traceId: "", spanId: "" };

  constructor(environment: Environment, warn: (message: string) => void) {
    const name = environment.get("OTEL_SERVICE_NAME");
    const attributes = {
      "service.name": "symbi",
      ...parseKeyPairsIntoRecord(environment.get("OTEL_RESOURCE_ATTRIBUTES")),
      ...name && { "service.name": name },
    };
    this.#withContent = WITH_CONTENT.test(environment.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT") ?? "");
    this.#collector = new Collector(environment, warn);
    this.#provider = new TracerProvider({
      resource: defaultResource().merge(resourceFromAttributes(attributes)),
      idGenerator: { generateTraceId: () => this.#ids.traceId, generateSpanId: () => this.#ids.spanId },
      spanProcessors: [new BatchSpanProcessor({ exporter: this.#collector, ...BATCHES })],
    });
    this.#sdk = this.#provider.getTracer("symbi", VERSION);
  }

  add(event: RunEvent): void {
    const tree = this.#treeOf(event);
    // An input that only computes is not worth a trace.
    for (const span of tree.endedBy(event)) if (tree.tracer.size > 1) this.#export(tree, span);
  }

  recall(earlier: readonly RunEvent[]): void {
    for (const event of earlier) this.#treeOf(event).endedBy(event);
  }

  forget(root: string): void {
    this.#trees.delete(root);
  }

  async close(): Promise<void> {
    using _limit = this.#collector.hurry(LAST_CHANCE_MS);
    // The collector has told of any failure.
    await this.#provider.shutdown().catch(() => this.#collector.shutdown());
  }

  #treeOf({ root }: RunEvent): Tree {
    return this.#trees.getOrInsertComputed(root, () => new Tree(root));
  }

  #export({ root, idOf }: Tree, span: Span): void {
    const { id, parent, start, milliseconds = 0, status, error } = span;
    const traceId = root.replaceAll("-", "");
    const above = parent === undefined
      ? ROOT_CONTEXT
      : trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: idOf(parent), traceFlags: TraceFlags.SAMPLED });
    const { name, kind, attributes } = describe(span, this.#withContent);
    this.#ids = { traceId, spanId: idOf(id) };
    const made = this.#sdk.startSpan(name, {
      kind,
      attributes: { ...attributes, "symbi.run.id": root },
      startTime: start,
    }, above);
    // An error may quote a prompt or a result.
    if (status !== "ok") made.setStatus({ code: SpanStatusCode.ERROR, message: this.#withContent ? error : undefined });
    made.end(start + milliseconds);
  }
}
