/** `symbi mcp serve`. It executes only the runs that its client asks for. */

import process from "node:process";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Project } from "../../project/project.ts";
import { readPrograms } from "../../session/service/programs.ts";
import { mcpServer } from "../mcp/server.ts";
import type { Output } from "../terminal/output.ts";
import { onSignals, openService } from "./serving.ts";

/** An assistant must not approve its own calls. */
const ASSISTANT = { name: "mcp", scopes: ["run", "read"] } as const;

export async function serveMcp(project: Project, paths: readonly string[], stderr: Output): Promise<boolean> {
  const { stop, stopped, giveUp } = onSignals(stderr);
  const service = await openService(project, readPrograms(project, paths), stderr, stop);
  const closing = new AbortController();
  // This must hear of the end before the library does, which then calls off its requests.
  const ended = new Promise<void>((resolve) => process.stdin.once("end", () => resolve(closing.abort())));
  const server = serveStdio(() => mcpServer({ service, caller: ASSISTANT, closing: closing.signal }));
  await Promise.race([ended, stopped]);
  closing.abort();
  await server.close();
  await service.close(giveUp);
  return !giveUp.aborted;
}
