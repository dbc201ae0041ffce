import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { listed } from "../../base/text.ts";
import { VERSION } from "../../project/version.ts";
import { API_ROOT } from "./api.ts";
import type { Route } from "./route.ts";
import { ERROR } from "./shapes.ts";

export function openApiOf(routes: readonly Route[]): object {
  const paths = Array.from(Map.groupBy(routes, ({ path }) => path), ([path, same]) => [
    path,
    Object.fromEntries(same.map((route) => [route.method.toLowerCase(), operationOf(route)])),
  ]);
  return {
    openapi: "3.1.0",
    info: { title: "symbi", version: VERSION },
    servers: [{ url: API_ROOT }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths: Object.fromEntries(paths),
  };
}

function operationOf({ method, path, summary, scopes, query, body, headers = {}, answers }: Route): object {
  const text = { type: "string" };
  const inQuery = Object.entries(query ? schemaOf(query).properties ?? {} : {});
  const responses = Object.entries({ ...answers, ...scopes && { default: ERROR } }).map(([status, shape]) => [status, {
    description: STATUS_CODES[status] ?? "An error",
    content: typeof shape === "string" ? { [shape]: { schema: text } } : contentOf(shape),
  }]);
  return {
    operationId: [method.toLowerCase(), ...path.match(/\w+/g)!].join("_"),
    summary,
    description: scopes ? `Needs the scope ${listed(scopes, "or")}.` : undefined,
    security: scopes ? [{ token: [] }] : [],
    parameters: [
      ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({ name, in: "path", required: true, schema: text })),
      ...inQuery.map(([name, schema]) => ({ name, in: "query", schema })),
      ...Object.entries(headers).map(([name, description]) => ({ name, in: "header", description, schema: text })),
    ],
    requestBody: body && { content: contentOf(body) },
    responses: Object.fromEntries(responses),
  };
}

function contentOf(shape: z.ZodType): object {
  return { "application/json": { schema: schemaOf(shape) } };
}

function schemaOf(shape: z.ZodType): z.core.JSONSchema.BaseSchema {
  return { ...z.toJSONSchema(shape, { io: "input" }), $schema: undefined };
}
