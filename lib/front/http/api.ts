/** From a request to its route's answer: who is calling, whether they may, and whether what they sent is sound. */

import { z } from "zod";
import { messageOf } from "../../base/diagnostic.ts";
import { cite, listed } from "../../base/text.ts";
import { decodeOr } from "../../bridge/decoding.ts";
import { readJson } from "../../eval/json_read.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toPlain } from "../../eval/plain.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Service } from "../../session/service/service.ts";
import type { Caller } from "../../session/service/tokens.ts";
import { Refusal, type Route } from "./route.ts";

export const API_ROOT = "/api/v1";

const NOBODY: Caller = { name: "", scopes: [], agents: [] };
const NOTHING = z.strictObject({});

export function isApiPath(path: string): boolean {
  return `${path}/`.startsWith(`${API_ROOT}/`);
}

/** The answer has been sent, or its client has gone. */
export function whenOver({ completed }: Deno.ServeHandlerInfo): AbortSignal {
  const over = new AbortController();
  completed.catch(() => {}).then(() => over.abort());
  return over.signal;
}

/** Throws a refusal. */
type Authenticate = (request: Request) => Promise<Caller>;

export function bearerOf({ headers }: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
}

export function byBearerToken(service: Service): Authenticate {
  return async (request) => {
    const token = bearerOf(request);
    const caller = token === undefined ? undefined : await service.callerWith(token);
    if (caller) return caller;
    const reason = token ? "The token is not valid" : "A bearer token is needed. Make one with: symbi token add NAME";
    throw new Refusal("unauthorized", reason, { "www-authenticate": "Bearer" });
  };
}

export class Api {
  readonly #patterns: ReadonlyMap<Route, RegExp>;

  constructor(readonly service: Service, routes: readonly Route[], readonly authenticate: Authenticate) {
    const patternOf = ({ path }: Route) =>
      new RegExp(`^${API_ROOT}${path.replaceAll(".", "\\.").replace(/\{\w+\}/, "([^/]+)")}/?$`);
    this.#patterns = new Map(routes.map((route) => [route, patternOf(route)]));
  }

  /** It never rejects. A client does not learn the cause of a fault of ours. */
  answer(request: Request, url: URL, signal: AbortSignal): Promise<Response> {
    return this.guarded(url, () => this.#answer(request, url, signal));
  }

  async guarded({ pathname }: URL, answer: () => Promise<Response>): Promise<Response> {
    try {
      return await answer();
    } catch (thrown) {
      if (thrown instanceof Refusal) return thrown.response;
      const { code, message } = asFailure(thrown);
      this.service.log(pathname, `503 unavailable: ${message}`);
      const reason = code === "config" ? message : "The server cannot do that now. Its log says why";
      return new Refusal("unavailable", reason, { "retry-after": "1" }).response;
    }
  }

  async #answer(request: Request, { pathname, searchParams }: URL, signal: AbortSignal): Promise<Response> {
    const matching = [...this.#patterns].filter(([, pattern]) => pattern.test(pathname));
    const [route, pattern] = matching.find(([{ method }]) => method === request.method.replace("HEAD", "GET")) ?? [];
    const caller = route?.scopes === null ? NOBODY : await this.authenticate(request);
    if (!route) {
      const allow = matching.map(([{ method }]) => method).join(", ");
      throw allow
        ? new Refusal("method_not_allowed", `Use ${allow}`, { allow })
        : new Refusal("not_found", "There is no such route");
    }
    if (route.scopes && !route.scopes.some((scope) => caller.scopes.includes(scope))) {
      throw new Refusal("forbidden", `The token needs the scope ${listed(route.scopes, "or")}`);
    }
    // A probe may add parameters of its own.
    const query = route.scopes && checked(route.query ?? NOTHING, Object.fromEntries(searchParams), "query");
    const exactBody = route.method === "POST" ? fieldsIn(await this.readBody(request, signal)) : ScriptMap.from();
    const body = checked(route.body ?? NOTHING, toPlain(exactBody), "body");
    const subject = decoded(pattern!.exec(pathname)![1] ?? "");
    return await route.answer({
      service: this.service,
      caller,
      subject,
      query,
      body,
      exactBody,
      headers: request.headers,
      signal,
    });
  }

  async readBody(request: Request, signal: AbortSignal): Promise<Uint8Array> {
    const { bodies, project: { config: { listener } } } = this.service;
    const bytes = await bodies.read(request, signal);
    if (bytes === "oversized") throw new Refusal("too_large", `The body is larger than ${listener.max_body}`);
    if (bytes === "stalled") throw new Refusal("timeout", "The body did not arrive");
    return bytes;
  }
}

function fieldsIn(bytes: Uint8Array): ScriptMap {
  const refuse = (cause: string): never => {
    throw new Refusal("bad_request", `The body must be a JSON object: ${cause}`);
  };
  let value;
  try {
    value = readJson(
      decodeOr(bytes, undefined, (cause) => {
        throw new Error(cause);
      }).trim() || "{}",
    );
  } catch (thrown) {
    return refuse(messageOf(thrown));
  }
  return value instanceof ScriptMap ? value : refuse("it is another value");
}

function checked(shape: z.ZodType, given: unknown, part: "query" | "body"): unknown {
  const { data, error } = shape.safeParse(given);
  if (!error) return data;
  const [{ path, message }] = error.issues;
  throw new Refusal(
    "bad_request",
    `In the ${part}${path.length > 0 ? `, at ${cite(path.join("."))}` : ""}: ${message}`,
  );
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new Refusal("bad_request", "The path is not valid");
  }
}
