import type { Page } from "./entry.ts";

export const TOOLS: Page = {
  topic: "tools",
  title: "Tools and HTTP",
  entries: [
    {
      signature: "tool_call(name: string, args?: map | string) -> map",
      doc:
        'Calls a tool of the project, if policy permits. Gives `{tool, arguments, status, audit}` with a `reason` if the status is "denied", and else a `result`. An HTTP tool that fails adds `details`.',
      example: ['tool_call("launch", {}).status', '"denied"'],
      effect: "execute",
    },
    {
      signature: "http.get(url: string, options?: map) -> map",
      doc:
        "Requests a URL on a host in `[network] allow`. Gives `{status, ok, body, headers, url}`. Options: `query`, `headers`, `timeout`, `encoding`.",
      example: ['try { http.get("https://unlisted.invalid") } catch (e) { e.code }', '"policy"'],
      effect: "network",
    },
    {
      signature: "http.post(url: string, body?: any, options?: map) -> map",
      doc:
        "As `http.get`. A string is sent as it is, and any other body as JSON, or as a form if its `Content-Type` header asks for one.",
      example: ['try { http.post("https://unlisted.invalid", {a: 1}) } catch (e) { e.code }', '"policy"'],
      effect: "network",
    },
  ],
};
