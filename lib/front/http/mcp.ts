/** MCP over Streamable HTTP. It keeps no sessions, so each request shows its token. */

import { createMcpHandler } from "@modelcontextprotocol/server";
import { mcpServer } from "../mcp/server.ts";
import type { Api } from "./api.ts";

export async function answerMcp(
  api: Api,
  request: Request,
  closing: AbortSignal,
  signal: AbortSignal,
): Promise<Response> {
  const [{ service }, caller] = [api, await api.authenticate(request)];
  const body = request.method === "POST" ? await api.readBody(request, closing) as Uint8Array<ArrayBuffer> : undefined;
  const handler = createMcpHandler(() => mcpServer({ service, caller, closing }), {
    maxRequestBodySize: service.project.config.listener.max_body.amount,
  });
  const { url, method, headers } = request;
  return await handler.fetch(new Request(url, { method, headers, body, signal }));
}
