/** What an entry in the table of routes is. Routing, checks of requests and the OpenAPI document all read it. */

import type { z } from "zod";
import type { Scope } from "../../bridge/store/store.ts";
import type { ScriptMap } from "../../eval/map.ts";
import type { Service } from "../../session/service/service.ts";
import type { Caller } from "../../session/service/tokens.ts";

export interface Exchange<Query, Body> {
  readonly service: Service;
  readonly caller: Caller;
  /** What the path has in the place of its `{name}`. */
  readonly subject: string;
  readonly query: Query;
  readonly body: Body;
  /** The same, with its numbers exact. */
  readonly exactBody: ScriptMap;
  readonly headers: Headers;
  /** The client has gone, or the server is closing. */
  readonly signal: AbortSignal;
}

export interface Route<Query = unknown, Body = unknown> {
  readonly method: "GET" | "POST";
  /** Below `/api/v1`. */
  readonly path: string;
  readonly summary: string;
  /** One of them is enough. Null if it needs no token. */
  readonly scopes: readonly Scope[] | null;
  readonly query?: z.ZodObject & z.ZodType<Query>;
  readonly body?: z.ZodType<Body>;
  /** By name, with what each means. */
  readonly headers?: Readonly<Record<string, string>>;
  /** By status: the shape of its JSON, or its media type. */
  readonly answers: Readonly<Record<number, z.ZodType | string>>;
  answer(exchange: Exchange<Query, Body>): Response | Promise<Response>;
}

/** Gives `answer` the types of the route's own query and body. */
export function route<Query, Body>(entry: Route<Query, Body>): Route {
  return entry as Route;
}

const STATUSES = {
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  timeout: 408,
  conflict: 409,
  too_large: 413,
  invalid_input: 422,
  unavailable: 503,
} as const;

export class Refusal extends Error {
  constructor(readonly code: keyof typeof STATUSES, message: string, readonly headers: Record<string, string> = {}) {
    super(message);
  }

  get response(): Response {
    return json({ error: this.message, code: this.code }, STATUSES[this.code], this.headers);
  }
}

export function json(data: unknown, status = 200, headers: Record<string, string> = {}): Response {
  return Response.json(data, {
    status,
    headers: { "cache-control": "no-store", "x-content-type-options": "nosniff", ...headers },
  });
}
