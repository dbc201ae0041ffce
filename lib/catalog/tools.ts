import type { Page } from "./entry.ts";

/** Where the journal of a call is. */
export const AUDIT = { run_id: "string", path: "string", public_key: "string" } as const;

const REQUEST = {
  headers: ["map"],
  query: ["map"],
  timeout: ["duration", "number"],
  encoding: ["string"],
  verify_tls: ["boolean"],
} as const;

const RESPONSE = { status: "integer", ok: "boolean", body: "string", headers: "map", url: "string" } as const;

export const TOOLS = {
  topic: "tools",
  title: "Tools and HTTP",
  entries: [
    {
      signature: "tool_call(name: string, args?: map | string) -> map",
      doc:
        'Calls a tool of the project, if policy permits. Gives `{tool, arguments, status, audit}` with a `reason` if the status is "denied", and else a `result`. An HTTP tool that fails adds `details`.',
      gives: {
        tool: "string",
        arguments: "string",
        status: "string",
        result: "string",
        reason: "string",
        details: "map",
        audit: AUDIT,
      },
      example: ['tool_call("launch", {}).status', '"denied"'],
      effect: "execute",
    },
    {
      signature: "http.get(url: string, options?: map) -> map",
      doc:
        "Requests a URL on a host in `[network] allow`. Gives `{status, ok, body, headers, url}`. Options: `query`, `headers`, `timeout`, `encoding`.",
      options: REQUEST,
      gives: RESPONSE,
      example: ['try { http.get("https://unlisted.invalid") } catch (e) { e.code }', '"policy"'],
      effect: "network",
    },
    {
      signature: "http.post(url: string, body?: any, options?: map) -> map",
      doc:
        "As `http.get`. A string is sent as it is, and any other body as JSON, or as a form if its `Content-Type` header asks for one.",
      options: REQUEST,
      gives: RESPONSE,
      example: ['try { http.post("https://unlisted.invalid", {a: 1}) } catch (e) { e.code }', '"policy"'],
      effect: "network",
    },
  ],
} as const satisfies Page;
