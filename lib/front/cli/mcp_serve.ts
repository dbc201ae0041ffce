/** `symbi mcp serve`. It executes only the runs that its client asks for. */

import process from "node:process";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { readPrograms } from "../../session/service/programs.ts";
import { Service } from "../../session/service/service.ts";
import { mcpServer } from "../mcp/server.ts";
import type { Output } from "../terminal/output.ts";
import { onSignals } from "./serve.ts";

/** An assistant must not approve its own calls. */
const ASSISTANT = { name: "mcp", scopes: ["run", "read"] } as const;

export async function serveMcp(project: Project, paths: readonly string[], stderr: Output): Promise<boolean> {
  const { stop, stopped, giveUp } = onSignals(stderr);
  const options = { project, machine: processMachine(), writeLine: stderr.log };
  const service = await Service.open(options, readPrograms(project, paths), stop);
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
