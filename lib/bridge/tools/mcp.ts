/** MCP tools. Each call starts its server afresh. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { Project } from "../../project/project.ts";
import type { Backend, RawResult } from "./backend.ts";
import { withProcess } from "./process.ts";
import { readToml } from "./read_toml.ts";
import { type Manifest, MCP_SERVER } from "./schema.ts";

const FILE = "mcp-config.toml";

export function mcpBackend({ mcp, args: parameters, output }: Manifest, project: Project): Backend {
  const { server: mcp_server, tool: mcp_tool, field_map } = mcp!;
  const server = readToml(project.root, FILE, ["servers", mcp_server], MCP_SERVER);
  if (!server) throw new Failure("tool", `mcp.server: There is no server ${cite(mcp_server)} in ${FILE}`);
  if (output.encoding) throw new Failure("tool", "output.encoding: Not supported: MCP is always UTF-8");
  const remoteNames = new Map(Object.entries(field_map));

  return (args, { environment, sandbox }) => {
    const typed = Array.from(
      args,
      ([name, value]) => [remoteNames.get(name) ?? name, asJson(name, value, parameters[name].type)] as const,
    );
    const upstream_arguments = Object.fromEntries(typed);
    const launch = {
      argv: [server.command, ...server.args],
      project,
      sandbox,
      environment,
      variables: server.env,
      stdin: "piped",
    } as const;
    return {
      resolved: { mcp_server, mcp_tool, upstream_arguments },
      summary: `${mcp_tool} on the MCP server ${cite(mcp_server)}`,
      async run(signal): Promise<RawResult> {
        const { callTool } = await import("./mcp_client.ts");
        const { content, structured, failed } = await withProcess(
          launch,
          signal,
          (child) => callTool(child, mcp_tool, upstream_arguments),
        );
        const fields = {
          status: failed ? "error" : "executed",
          mcp_server,
          mcp_tool,
          exit_code: Number(failed),
          stderr: "",
        };
        const answer = structured === undefined
          ? { output: content.flatMap(({ text }) => text ?? []).join("\n") }
          : { output: JSON.stringify(structured), format: "json" as const };
        return { failed, output: JSON.stringify(content), fields, format: "json", answer };
      },
    };
  };
}

function asJson(name: string, value: string, type: string): string | number | boolean {
  if (type === "boolean") return value === "true";
  if (type !== "integer") return value;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  throw new Failure("tool", `Argument ${cite(name)} is too large to reach an MCP server exactly`);
}
