/**
 * Sends spans over OTLP/HTTP, in the SDK's encoding. The SDK's own exporter would not see `.env`, and goes on trying a
 * collector that is down for ten seconds, which a command would have to wait out.
 */

import { type ExportResult, ExportResultCode, parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan, SpanExporter } from "@opentelemetry/sdk-trace";
import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Environment } from "../../bridge/environment.ts";

const PROTOCOLS = new Map([
  ["http/protobuf", { serializer: ProtobufTraceSerializer, type: "application/x-protobuf" }],
  ["http/json", { serializer: JsonTraceSerializer, type: "application/json" }],
]);

const ANSWER_WITHIN_MS = 10_000;
const PAUSES_MS = [1000, 4000];

/** As OTLP lists them. */
const WORTH_RETRYING: ReadonlySet<number> = new Set([429, 502, 503, 504]);

interface Refusal {
  readonly reason: string;
  readonly mayPass: boolean;
}

export class Collector implements SpanExporter {
  readonly #url: URL;
  readonly #headers: Headers;
  readonly #serializer: typeof ProtobufTraceSerializer;
  readonly #hurry = new AbortController();
  readonly #giveUp = new AbortController();
  readonly #sending = new Set<Promise<void>>();
  #isFailing = false;

  /** Throws if a setting cannot be used. */
  constructor(environment: Environment, readonly warn: (message: string) => void) {
    const [general, own] = ["", "TRACES_"].map((part) => (name: string) =>
      environment.get(`OTEL_EXPORTER_OTLP_${part}${name}`)
    );
    const url = URL.parse(own("ENDPOINT") ?? `${general("ENDPOINT")!.replace(/\/$/, "")}/v1/traces`);
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw new Error("The OTLP endpoint must begin with http:// or https://");
    }
    const name = own("PROTOCOL") ?? general("PROTOCOL") ?? "http/protobuf";
    const protocol = PROTOCOLS.get(name);
    if (!protocol) {
      throw new Error(`The OTLP protocol is ${cite(name)}. Use http/protobuf or http/json, usually on port 4318`);
    }
    this.#url = url;
    this.#serializer = protocol.serializer;
    this.#headers = new Headers(parseKeyPairsIntoRecord(own("HEADERS") ?? general("HEADERS")));
    this.#headers.set("content-type", protocol.type);
  }

  export(spans: ReadableSpan[], done: (result: ExportResult) => void): void {
    const sent: Promise<void> = this.#deliver(this.#serializer.serializeRequest(spans)!).then((refusal) => {
      if (refusal && !this.#isFailing) this.warn(`Cannot export spans to ${this.#url.origin}: ${refusal.reason}`);
      this.#isFailing = refusal !== undefined;
      this.#sending.delete(sent);
      done({ code: refusal ? ExportResultCode.FAILED : ExportResultCode.SUCCESS });
    });
    this.#sending.add(sent);
  }

  /** From now on nothing is tried twice, or waited for beyond that time. */
  hurry(milliseconds: number): Disposable {
    this.#hurry.abort();
    const timer = setTimeout(() => this.#giveUp.abort(new Error("it did not answer in time")), milliseconds);
    return { [Symbol.dispose]: () => clearTimeout(timer) };
  }

  async shutdown(): Promise<void> {
    await Promise.all(this.#sending);
  }

  async #deliver(body: Uint8Array): Promise<Refusal | undefined> {
    const { signal } = this.#hurry;
    let refusal = await this.#post(body);
    for (const milliseconds of PAUSES_MS) {
      if (!refusal?.mayPass || signal.aborted) break;
      await pause(milliseconds, undefined, { signal }).catch(() => {});
      refusal = await this.#post(body);
    }
    return refusal;
  }

  async #post(body: Uint8Array): Promise<Refusal | undefined> {
    try {
      const signal = AbortSignal.any([this.#giveUp.signal, AbortSignal.timeout(ANSWER_WITHIN_MS)]);
      // A redirect would take the headers to another address.
      const request = {
        method: "POST",
        headers: this.#headers,
        body: body as BodyInit,
        redirect: "manual",
        signal,
      } as const;
      const { ok, status, body: answer } = await fetch(this.#url, request);
      await answer?.cancel();
      return ok ? undefined : { reason: `it answered ${status}`, mayPass: WORTH_RETRYING.has(status) };
    } catch (thrown) {
      const cause = thrown instanceof Error && thrown.cause ? thrown.cause : thrown;
      return { reason: messageOf(cause).split(": ").at(-1)!, mayPass: true };
    }
  }
}
