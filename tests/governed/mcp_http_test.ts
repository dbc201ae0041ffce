import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import assert from "node:assert/strict";
import { z } from "zod";
import { openProject } from "../../lib/project/project.ts";
import { addServer } from "../../lib/bridge/tools/mcp/sync.ts";
import { mcpTool } from "../support/mcp.ts";
import { loopback } from "../support/provider.ts";
import { withTools } from "../support/tools.ts";

const SECRET = { "symbiont.toml": '[secrets]\n"$KEY" = "MCP_TEST_KEY"', ".env": "MCP_TEST_KEY=abcdefgh12" };

function adder(state = { total: 0 }) {
  const server = new McpServer({ name: "adder", version: "1" });
  const inputSchema = z.object({ numbers: z.array(z.number()), region: z.string().meta({ "x-mcp-header": "Region" }) });
  server.registerTool("add-up", { inputSchema, outputSchema: z.object({ total: z.number() }) }, ({ numbers }) => {
    state.total += numbers.reduce((a, b) => a + b);
    return { content: [{ type: "text", text: "Added" }], structuredContent: { ...state } };
  });
  return server;
}

/** The official transport, with a server of its own for each session. */
function withSessions(enableJsonResponse: boolean) {
  const sessions = new Map<string, WebStandardStreamableHTTPServerTransport>();
  async function handle(request: Request) {
    const id = request.headers.get("mcp-session-id");
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response("No such session", { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      enableJsonResponse,
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id): void => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await adder().connect(transport);
    return transport.handleRequest(request);
  }
  return { sessions, handle };
}

for (const replies of ["JSON", "events"]) {
  Deno.test(`a Streamable HTTP server that replies in ${replies} keeps a session, which is ended politely`, async () => {
    const { sessions, handle } = withSessions(replies === "JSON");
    await using server = await loopback((request) => {
      if (request.url.endsWith("/mcp")) return Response.redirect(`${request.url}/`, 307);
      return request.headers.get("authorization") === "Bearer abcdefgh12"
        ? handle(request)
        : new Response("Who?", { status: 401 });
    });
    await using tools = await withTools(SECRET);
    const [project, url] = [await openProject(tools.root), `${server.url}/mcp`];
    await assert.rejects(addServer(project, "s", { url }), /it answered 401: Who\?. Give it an Authorization/);
    await addServer(project, "s", { url, headers: { Authorization: "Bearer ${KEY}" } });
    const add = () => tools.run('s_add_up([1.5, 2], "eu").total');
    assert.deepEqual([await add(), await add(), sessions.size], ["3.5", "7", 1]);
    await tools.run(":clear");
    assert.deepEqual([sessions.size, await add()], [0, "3.5"]);
    sessions.clear();
    await assert.rejects(add(), /it has ended the session/);
    assert.equal(await add(), "3.5");
  });
}

Deno.test("a server that has only the protocol of 2026 gets the headers that its schema asks for", async () => {
  const state = { total: 0 };
  const handler = createMcpHandler(() => adder(state), { legacy: "reject" });
  const regions: string[] = [];
  await using server = await loopback((request) => {
    if (request.headers.has("mcp-param-region")) regions.push(request.headers.get("mcp-param-region")!);
    return handler.fetch(request);
  });
  await using tools = await withTools(
    mcpTool("by_hand", '[args.numbers]\ntype = "array"\n[args.region]\ntype = "text"', "add-up"),
  );
  await addServer(await openProject(tools.root), "m", { url: server.url });
  tools.write("mcp-config.toml", `${tools.read("mcp-config.toml")}[servers.s]\nurl = "${server.url}"`);
  assert.equal(await tools.run('m_add_up([1, 2], "eu").total'), "3");
  const { envelope } = await tools.call("by_hand", { numbers: [4], region: "us" });
  assert.deepEqual([envelope.results[0].text, envelope.structured_content, regions], ["Added", { total: 7 }, [
    "eu",
    "us",
  ]]);
  await handler.close();
});

Deno.test("an HTTP reply is read exactly, and one that is malformed or missing is named", async () => {
  const handler = createMcpHandler(() => adder());
  let reply: (id: number) => Response;
  await using elsewhere = await loopback(() => assert.fail("A redirect was followed to another origin"));
  await using server = await loopback(async (request) => {
    const { id, method } = await request.clone().json();
    return method === "tools/call" ? reply(id) : handler.fetch(request);
  });
  await using tools = await withTools({ ...mcpTool("t"), "mcp-config.toml": `[servers.s]\nurl = "${server.url}"` });
  const as = (type: string, text: string) => (id: number) =>
    new Response(text.replace("ID", String(id)), { headers: { "content-type": type } });
  const big = '{"jsonrpc":"2.0","id":ID,"result":{"content":[],"structuredContent":{"id":9007199254740993}}}';
  const cases: [typeof reply, RegExp][] = [
    [as("application/json", big), /"id": 9007199254740993/],
    [
      as("text/event-stream", `: hello\r\n\r\ndata: ${big.replace(",", ",\r\ndata: ")}\r\n\r\n`),
      /"id": 9007199254740993/,
    ],
    [as("application/json", '{"jsonrpc":'), /malformed reply, which is not JSON/],
    [as("text/event-stream", 'data: {"id":ID}\n\n'), /not a JSON-RPC 2.0 message/],
    [as("text/event-stream", ": bye\n\n"), /ended without an answer/],
    [as("text/html", "<p>Sign in"), /answered 200 with text\/html, which is not MCP/],
    [as("application/json", " ".repeat(11 * 2 ** 20)), /larger than the limit of 10MB/],
    [() => new Response(null, { status: 202 }), /answered 202/],
    [() => new Response("Down", { status: 503 }), /it answered 503: Down/],
    [() => Response.redirect(elsewhere.url, 307), /it answered 307/],
  ];
  for (const [respond, expected] of cases) {
    reply = respond;
    assert.match((await tools.call("t")).text, expected);
  }
  await handler.close();
});
