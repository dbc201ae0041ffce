/** Sending a request and reading its response. `fetch` is no use here: it cannot say what address a name led to. */

import { getEncoding } from "encoding-sniffer/sniffer";
import got, { type PlainResponse, type Request } from "got";
import { Buffer, isUtf8 } from "node:buffer";
import { lookup } from "node:dns";
import { once } from "node:events";
import type { Agent } from "node:http";
import type { Agent as HttpsAgent } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { promisify } from "node:util";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { decodeComplaint, decodeOr } from "../decoding.ts";
import { readAtMost } from "../streams.ts";
import { isCompressed, mediaTypeOf } from "./content.ts";
import { hostOf, howToAllow, isPublic, privateRefusal } from "./destinations.ts";
import { keptAgent, type Pool } from "./pool.ts";
import { proxyFor, type Variables } from "./proxy.ts";
import { type ClearedRequest, type HttpResponse, showUrl, tooLarge, violation } from "./request.ts";

/** After decompression. */
const MAX_RESPONSE_BYTES = 10 * 2 ** 20;

const NEVER_CONNECTED: ReadonlySet<string> = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);

const BYTE_ORDER_MARK_LENGTH = 3;

/**
 * One request. It follows no redirect. A `pool` is only for one that changes nothing, since Deno sends it again if the
 * server turns out to have closed the connection.
 */
export async function exchange(
  request: ClearedRequest,
  variables: Variables,
  signal: AbortSignal,
  pool?: Pool,
): Promise<HttpResponse> {
  const proxy = proxyFor(request.url, variables);
  try {
    const stream = await send(request, proxy, signal, pool);
    const [[response], bytes] = await Promise.all([
      once(stream, "response") as Promise<[PlainResponse]>,
      readAtMost(stream, MAX_RESPONSE_BYTES),
    ]);
    if (!bytes) throw tooLarge("response", MAX_RESPONSE_BYTES);
    const fields = Object.entries(response.headers).map(([name, value]) => [name, headerText(name, value)]);
    const head = { status: response.statusCode, headers: Object.fromEntries(fields) };
    return { ...head, body: bodyText(request, head, bytes) };
  } catch (thrown) {
    throw failureOf(thrown, request.url, proxy);
  }
}

/** As `exchange`, for a response that is read as it comes. The caller must limit it. */
export async function openResponse(
  request: ClearedRequest,
  variables: Variables,
  signal: AbortSignal,
): Promise<Omit<HttpResponse, "body"> & { content: AsyncIterable<Uint8Array> }> {
  const proxy = proxyFor(request.url, variables);
  try {
    const content = await send(request, proxy, signal);
    const [{ statusCode, headers }] = await once(content, "response") as [PlainResponse];
    const fields = Object.entries(headers).map(([name, value]) => [name, [value].flat().join(", ")]);
    // Its reader hears of an error. Before there is one, an error would end the process.
    return { status: statusCode, headers: Object.fromEntries(fields), content: content.on("error", () => {}) };
  } catch (thrown) {
    throw failureOf(thrown, request.url, proxy);
  }
}

async function send(
  request: ClearedRequest,
  proxy: URL | undefined,
  signal: AbortSignal,
  pool?: Pool,
): Promise<Request> {
  const { method, url, headers, body, mayBePrivate } = request;
  const agent = proxy ? await through(proxy, request, signal) : pool ? keptAgent(pool, url, mayBePrivate) : false;
  const stream = got.stream(url, {
    method: method as "GET",
    // Only gzip has a checksum that shows a body to be whole. A range of it could not be read.
    headers: { "user-agent": "symbi", "accept-encoding": headers.range ? "identity" : "gzip", ...headers },
    body,
    allowGetBody: body !== undefined,
    signal,
    followRedirect: false,
    throwHttpErrors: false,
    agent: { http: agent, https: agent as HttpsAgent | false },
    dnsLookup: mayBePrivate ? undefined : publicLookup(url),
  });
  if (body === undefined) stream.end();
  return stream;
}

function failureOf(thrown: unknown, url: URL, proxy: URL | undefined): Failure {
  const cause = thrown instanceof Error && thrown.cause instanceof Error ? thrown.cause : thrown;
  if (cause instanceof Failure) return cause;
  const first = cause instanceof AggregateError ? cause.errors[0] : cause;
  const way = proxy ? ` through the proxy at ${proxy.host}` : "";
  const failure = new Failure("network", `The request to ${cite(showUrl(url))}${way} failed: ${messageOf(first)}`);
  return Object.assign(failure, { isOutage: true, wasNotDone: NEVER_CONNECTED.has(first?.code) });
}

/** A name that must be at a public address is looked up here, since a proxy does not say where it leads. */
async function through(proxy: URL, { url, mayBePrivate }: ClearedRequest, signal: AbortSignal): Promise<Agent> {
  const { proxyAgent } = await import("./proxy_agent.ts");
  if (mayBePrivate || isIP(hostOf(url))) return proxyAgent(proxy, url, undefined, signal);
  const address = await promisify(publicLookup(url))(hostOf(url), { order: "ipv4first" }).catch((thrown) => {
    if (thrown instanceof Failure) throw thrown;
    throw violation(url, `its host cannot be looked up here, so its address may be private. ${howToAllow(url)}`);
  });
  return proxyAgent(proxy, url, address as string, signal);
}

/** The addresses that are checked are the ones that are connected to, so a name cannot change its answer in between. */
function publicLookup(url: URL): LookupFunction {
  return (hostname, options, callback) =>
    lookup(hostname, { ...options, all: true }, (error, found) => {
      if (error) callback(error, []);
      else if (!found.every(({ address }) => isPublic(address))) callback(violation(url, privateRefusal(url)), []);
      else if (options.all) callback(null, found);
      else callback(null, found[0].address, found[0].family);
    });
}

/** A header arrives as Latin-1, one character for each byte, though most that are not ASCII are UTF-8. */
function headerText(name: string, value: string | string[] | undefined): string {
  const raw = [value].flat().join(", ");
  // The server must get back the very bytes that it sent.
  if (name === "location") return raw.replace(/[\x80-\xff]/g, (byte) => `%${hexOf(byte)}`);
  const bytes = Buffer.from(raw, "latin1");
  return isUtf8(bytes) ? bytes.toString() : raw;
}

function hexOf(byte: string): string {
  return byte.charCodeAt(0).toString(16).toUpperCase();
}

function bodyText(request: ClearedRequest, { status, headers }: Omit<HttpResponse, "body">, bytes: Uint8Array): string {
  function refuse(cause: string): never {
    throw new Failure("network", `${cite(showUrl(request.url))} answered ${status}, but ${cause}`);
  }
  // The client takes the header away when it decompresses.
  if (bytes.length > 0 && isCompressed(headers["content-encoding"])) {
    refuse(`its compression, ${cite(headers["content-encoding"])}, is not one of gzip, deflate, br and zstd`);
  }
  const type = mediaTypeOf(headers["content-type"]);
  const encoding = request.encoding ?? getEncoding(bytes, {
    transportLayerEncodingLabel: type?.params.get("charset") ?? undefined,
    defaultEncoding: "utf-8",
    // Only markup declares a charset of its own. In JSON, a <meta> is somebody's data.
    maxBytes: /(?:^html|xml)$/.test(type?.subtype ?? "") ? 1024 : BYTE_ORDER_MARK_LENGTH,
  });
  if (status >= 300) return decodeComplaint(bytes, encoding);
  const content = type ? `its body (${type.essence})` : "its body";
  return decodeOr(bytes, encoding, (cause) => refuse(`in ${content}, ${cause}. If it is text, set encoding`));
}
