import { ProtocolError, ProtocolErrorCode, Server } from "@modelcontextprotocol/server";
import { withHint } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { VERSION } from "../../project/version.ts";
import type { Conversation, Reply } from "./runs.ts";
import { toolsFor } from "./tools.ts";

/** For one connection or one request, over either transport. */
export function mcpServer(conversation: Conversation): Server {
  const server = new Server({ name: "symbi", version: VERSION }, { capabilities: { tools: {} } });
  const mask = (text: string) => conversation.service.deployment.workspace.bridge.mask(text);
  server.setRequestHandler("tools/list", () => ({ tools: toolsFor(conversation).map(({ call: _, ...tool }) => tool) }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
    const tool = toolsFor(conversation).find(({ name }) => name === params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${cite(params.name)}`);
    // A model can mend its call only if it is told what was wrong.
    const { text, isError } = await Promise.try(tool.call, params.arguments ?? {}, signal).catch((thrown): Reply => {
      return { text: withHint(asFailure(thrown)), isError: true };
    });
    return { content: [{ type: "text", text: mask(text) }], isError };
  });
  return server;
}
