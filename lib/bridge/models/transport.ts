/** Posting JSON to a provider, and reading its answer whole or as server-sent events. */

import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { createParser } from "eventsource-parser";
import { messageOf } from "../../base/diagnostic.ts";
import { isObject } from "../../base/plain_json.ts";
import { showMegabytes } from "../../base/text.ts";
import { keptAgent, type Pool } from "../network/pool.ts";
import { BrokenOff, ProviderError, Stale, Unreached } from "./failures.ts";
import { type Fields, parse, stringify } from "./json.ts";

export const MAX_REPLY_BYTES = 4 * 2 ** 20;

/** Each token of a stream comes in an envelope of a few hundred bytes. */
const MAX_STREAM_BYTES = 64 * 2 ** 20;

const RESET = /reset|broken pipe|EPIPE|hang up|closed before|connection error|stream error|unexpected.eof/i;

/** The last of the events, if the server says that it is the last. */
export const DONE: Fields = Object.freeze({});

/** Without a proxy or a pool, a request has a connection of its own. */
interface ConnectionOptions {
  readonly proxy?: URL;
  readonly pool?: Pool;
}

interface Post {
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  readonly signal: AbortSignal;
}

interface Incoming {
  readonly status: number;
  readonly headers: Headers;
  readonly body: AsyncIterable<Uint8Array> | null;
}

/** It is the server that decides whether to stream. No redirect is followed, since the key would go with it. */
export async function post(
  url: URL,
  way: ConnectionOptions,
  given: Readonly<Record<string, string | undefined>>,
  json: object,
  signal: AbortSignal,
): Promise<{ whole: Fields } | { events: AsyncIterable<Fields> }> {
  const all = Object.entries({ "content-type": "application/json", "user-agent": "symbi", ...given });
  const request = { headers: Object.fromEntries(all.filter(([, value]) => value)), body: stringify(json), signal };
  const { status, headers, body } = await send(url, way, request).catch((thrown) => {
    if (thrown instanceof Stale) throw thrown;
    const cause = messageOf(rootCause(thrown)) + (way.proxy ? ` (through the proxy at ${way.proxy.host})` : "");
    throw RESET.test(cause) ? new BrokenOff(cause) : new Unreached(cause);
  });
  if (status < 300 && headers.get("content-type")?.includes("text/event-stream")) return { events: eventsIn(body) };

  const text = (await Array.fromAsync(textIn(body, MAX_REPLY_BYTES))).join("");
  const whole = parse(text);
  if (status >= 300) throw new ProviderError(whole ?? text, status, headers);
  if (!isObject(whole)) throw new Error(`The reply is not a JSON object: ${text}`);
  return { whole };
}

/** Not by `fetch`, which has a rule of its own for proxies, and would send a request to loopback through one. */
async function send(url: URL, { proxy, pool }: ConnectionOptions, { headers, body, signal }: Post): Promise<Incoming> {
  const agent = proxy
    ? (await import("../network/proxy_agent.ts")).proxyAgent(proxy, url, undefined, signal)
    : pool
    ? keptAgent(pool, url, true)
    : false;
  const sent = (url.protocol === "https:" ? https : http).request(url, { method: "POST", headers, signal, agent });
  let wasKept = false;
  // Deno would send it again if a kept connection closed, and that attempt would not be in the journal.
  sent.once("socket", () => [wasKept, sent.reusedSocket] = [sent.reusedSocket, false]);
  // An error after the response has begun is also the response's.
  const [response] = await once(sent.on("error", () => {}).end(body), "response").catch((thrown) => {
    throw wasKept && RESET.test(messageOf(thrown)) ? new Stale("The connection had been closed") : thrown;
  }) as [IncomingMessage];
  return { status: response.statusCode!, headers: new Headers(response.headers as HeadersInit), body: response };
}

async function* eventsIn(body: Incoming["body"]): AsyncGenerator<Fields> {
  const arrived: { event?: string; data: string }[] = [];
  const parser = createParser({ onEvent: (message) => arrived.push(message) });
  for await (const text of textIn(body, MAX_STREAM_BYTES)) {
    parser.feed(text);
    for (const { event, data } of arrived.splice(0)) {
      if (data === "[DONE]") return yield DONE;
      const fields = parse(data);
      if (event === "error") throw new ProviderError(fields ?? data);
      if (isObject(fields)) yield fields;
      else if (data.trim()) throw new Error(`The reply has an event that is not a JSON object: ${data}`);
    }
  }
}

async function* textIn(body: Incoming["body"], maxBytes: number): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let bytes = 0;
  try {
    for await (const chunk of body ?? []) {
      if ((bytes += chunk.length) > maxBytes) break;
      yield decoder.decode(chunk, { stream: true });
    }
  } catch (thrown) {
    throw new BrokenOff(`The reply broke off: ${messageOf(rootCause(thrown))}`);
  }
  if (bytes > maxBytes) throw tooLarge(maxBytes);
}

export function tooLarge(maxBytes: number): Error {
  return new Error(`The reply is larger than ${showMegabytes(maxBytes)}`);
}

function rootCause(thrown: unknown): unknown {
  if (thrown instanceof AggregateError) return rootCause(thrown.errors[0]);
  return thrown instanceof Error && thrown.cause ? rootCause(thrown.cause) : thrown;
}
