/** An HTTP request, and what it must pass before it is sent. */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import { cite, showMegabytes } from "../../base/text.ts";
import { CLASS_NAMES, NARROW_NAMES } from "../../catalog/effects.ts";
import type { PolicyAction } from "../policy/operands.ts";
import { mediaTypeOf } from "./content.ts";
import { judge } from "./destinations.ts";

const MAX_REQUEST_BYTES = 2 * 2 ** 20;

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** How to read the response, whatever it declares. */
  readonly encoding?: string;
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
  requireWellFormed(text, "The URL");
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
  requireSendable(request);
  return { ...request, mayBePrivate: verdict.mayBePrivate };
}

/** Half of a surrogate pair would be sent as U+FFFD. */
export function requireWellFormed(text: string, what: string): void {
  if (!text.isWellFormed()) throw new Failure("value", `${what} holds half of a character, which cannot be sent`);
}

function requireSendable({ headers, body = "" }: HttpRequest): void {
  const bytes = Buffer.byteLength(body);
  if (bytes > MAX_REQUEST_BYTES) throw tooLarge("request", MAX_REQUEST_BYTES);
  requireWellFormed(body, "The body");
  const charset = mediaTypeOf(headers["content-type"])?.params.get("charset") ?? "utf-8";
  if (bytes > body.length && !/^utf-?8$/i.test(charset)) {
    throw new Failure(
      "value",
      `Cannot send the body as ${cite(charset)}: it is not ASCII, and bodies are sent as UTF-8`,
    );
  }
}

export function violation(url: URL, reason: string): Failure {
  return new Failure("policy", `Policy violation: cannot reach ${cite(showUrl(url))}: ${reason}`);
}

export function tooLarge(what: string, limit: number): Failure {
  return new Failure("limit", `The ${what} is larger than the limit of ${showMegabytes(limit)}`);
}

/** Whether a status says that the server may do better later. */
export function isOutage(status: number): boolean {
  return [408, 429, 500, 502, 503, 504].includes(status);
}
