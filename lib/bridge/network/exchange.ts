/** One HTTP request and its response. It is not made with `fetch`, which cannot say what address a name led to. */

import { Buffer } from "node:buffer";
import { lookup } from "node:dns";
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { CLASS_NAMES, NARROW_NAMES } from "../../catalog/effects.ts";
import type { PolicyAction } from "../policy/inline.ts";
import { readAtMost } from "../streams.ts";
import { isPublic, judge, privateRefusal } from "./destinations.ts";

const MAX_REQUEST_BYTES = 2 * 2 ** 20;
const MAX_RESPONSE_BYTES = 10 * 2 ** 20;

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
}

/** A request that may be sent. */
export interface ClearedRequest extends HttpRequest {
  readonly mayBePrivate: boolean;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** Without the query, which may hold a token. */
export function showUrl({ protocol, host, pathname }: URL): string {
  return `${protocol}//${host}${pathname}`;
}

/** How inline policy sees a request. */
export function requestRules(
  { method, url }: Pick<HttpRequest, "method" | "url">,
): Pick<PolicyAction, "names" | "request"> {
  const names = [...CLASS_NAMES.network, ...NARROW_NAMES[url.protocol === "https:" ? "https:" : "http:"]];
  return { names, request: { method, url: showUrl(url), host: url.hostname } };
}

export function parseUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base);
  if (!url) throw new Failure("value", `${cite(text)} is not a URL`, 'A URL begins with "https://" or "http://"');
  return url;
}

export function clear(request: HttpRequest, allowed: readonly string[], by: "script" | "manifest"): ClearedRequest {
  const verdict = judge(request.url, allowed, by);
  if (verdict.refusal !== undefined) throw violation(request.url, verdict.refusal);
  for (const [name, value] of Object.entries(request.headers)) {
    // These three say where a request goes and where it ends.
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /^(?:host|content-length|transfer-encoding)$/.test(name)) {
      throw new Failure("value", `Cannot set a header named ${cite(name)}`);
    }
    if (/[^\t -~]/.test(value)) {
      throw new Failure("value", `The header ${cite(name)} may hold only printable ASCII, on one line`);
    }
  }
  if (Buffer.byteLength(request.body ?? "") > MAX_REQUEST_BYTES) throw tooLarge("request", MAX_REQUEST_BYTES);
  return { ...request, mayBePrivate: verdict.mayBePrivate };
}

/** Follows no redirect. */
export async function exchange(
  request: ClearedRequest,
  mask: (text: string) => string,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const { method, url, headers, body, mayBePrivate } = request;
  try {
    const options = {
      method,
      headers: { "user-agent": "symbi", ...headers },
      signal,
      agent: false,
      lookup: mayBePrivate ? undefined : publicLookup(url),
    };
    const sent = (url.protocol === "https:" ? https : http).request(url, options);
    // An error after the response has begun is also the response's.
    const [response] = await once(sent.on("error", () => {}).end(body), "response") as [IncomingMessage];
    const bytes = await readAtMost(response, MAX_RESPONSE_BYTES);
    if (!bytes) throw tooLarge("response", MAX_RESPONSE_BYTES);
    return {
      status: response.statusCode!,
      headers: Object.fromEntries(
        Object.entries(response.headers).map(([name, value]) => [name, mask([value].flat().join(", "))]),
      ),
      body: mask(new TextDecoder().decode(bytes)),
    };
  } catch (thrown) {
    if (thrown instanceof Failure) throw thrown;
    const cause = messageOf(thrown instanceof AggregateError ? thrown.errors[0] : thrown);
    throw new Failure("network", `The request to ${cite(showUrl(url))} failed: ${mask(cause)}`);
  }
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

function violation(url: URL, reason: string): Failure {
  return new Failure("policy", `Policy violation: cannot reach ${cite(showUrl(url))}: ${reason}`);
}

function tooLarge(what: string, limit: number): Failure {
  return new Failure("limit", `The ${what} is larger than the limit of ${limit / 2 ** 20}MB`);
}
