/** MCP tools. A call goes to the session that its run has with the server. */

import { Failure } from "../../base/diagnostic.ts";
import { rawJson } from "../../base/plain_json.ts";
import { cite } from "../../base/text.ts";
import { readForeignJson } from "../../eval/json_read.ts";
import { MCP_CONFIG, type Project } from "../../project/project.ts";
import { type Backend, isJson, type RawResult } from "./backend.ts";
import { argumentCheck, readPin, requireUnchanged } from "./mcp/pin.ts";
import { addressOf, keyOf, readServer } from "./mcp/server.ts";
import type { CallResult } from "./mcp/session.ts";
import type { Manifest } from "./schema.ts";

/** As in Symbiont, a server gets these as text. */
const SENT_AS_TEXT = ["port", "duration"];

export function mcpBackend(manifest: Manifest, project: Project): Backend {
  const { mcp, args: parameters, output, tool: { read_only: isReadOnly = false } } = manifest;
  const { server: mcp_server, tool: mcp_tool, field_map, pinned } = mcp!;
  const server = readServer(project, mcp_server);
  if (!server) throw new Failure("tool", `mcp.server: There is no server ${cite(mcp_server)} in ${MCP_CONFIG}`);
  if (output.encoding) throw new Failure("tool", "output.encoding: Not supported: MCP is always UTF-8");
  const pin = pinned === undefined ? undefined : readPin(pinned);
  const requireFit = pin && argumentCheck(pin);
  const remoteNames = new Map(Object.entries(field_map));

  return (args, { environment, sandbox, connections }) => {
    const upstream = (isTyped: (type: string) => boolean) =>
      Object.fromEntries(Array.from(args, ([name, text]) => [
        remoteNames.get(name) ?? name,
        isTyped(parameters[name].type) ? exactly(text) : text,
      ]));
    const sent = upstream((type) => isJson(type) && !SENT_AS_TEXT.includes(type));
    requireFit?.(JSON.stringify(sent));
    // Cedar has no fractions and no null, and would take some objects for entities.
    const upstream_arguments = upstream((type) => type === "integer" || type === "boolean");
    const address = addressOf(mcp_server, server, project, environment, sandbox);
    const http = "url" in address ? { http_method: "POST", http_url: address.url.href } : undefined;
    return {
      resolved: { mcp_server, mcp_tool, upstream_arguments, ...http },
      summary: `${mcp_tool} on the MCP server ${cite(mcp_server)}`,
      async run(signal): Promise<RawResult> {
        const { McpSession } = await import("./mcp/session.ts");
        if (!http) await sandbox.admit();
        // A run that has been cut off would never close it.
        signal.throwIfAborted();
        const session = connections.get(keyOf(address), () => new McpSession());
        const tools = pin && await session.listTools(address, signal);
        const definition = pin && requireUnchanged(pin, tools!, mcp_server, mcp_tool);
        const result = await session.callTool(address, { name: mcp_tool, args: sent, definition, isReadOnly }, signal);
        const raw = rawResult(mcp!, result);
        const hint = raw.failed ? sandbox.failed(raw.output + result.stderr) : undefined;
        return hint ? { ...raw, fields: { hint, ...raw.fields } } : raw;
      },
    };
  };
}

/** JSON that is written out again digit for digit. */
function exactly(json: string): ReturnType<typeof JSON.parse> {
  return JSON.parse(
    json,
    (_key, value, context?: { source?: string }) =>
      typeof value === "number" && !(Number.isSafeInteger(value) && String(value) === context!.source)
        ? rawJson(context!.source!)
        : value,
  );
}

function rawResult(mcp: NonNullable<Manifest["mcp"]>, result: CallResult): RawResult {
  const { failed, stderr } = result;
  const [content, structured] = [JSON.stringify(result.content), result.structured];
  if (mcp.structured && !failed && !structured) {
    throw new Failure("tool", "The tool ran, but gave no structured content, which its manifest expects");
  }
  const isStructured = structured && ((mcp.structured && !failed) || result.content.length === 0);
  const fields = {
    status: failed ? "error" : "executed",
    mcp_server: mcp.server,
    mcp_tool: mcp.tool,
    exit_code: Number(failed),
    stderr,
    // Whichever of the two is not the results.
    ...isStructured && { content: readForeignJson(content) },
    ...!isStructured && structured && { structured_content: readForeignJson(structured) },
  };
  const answer = structured
    ? { output: structured, format: "json" as const }
    : { output: result.content.flatMap((block) => block.type === "text" ? block.text : []).join("\n") };
  return { failed, output: isStructured ? structured : content, fields, format: "json", answer };
}
