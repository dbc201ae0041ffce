/** With the protocol's own client, over both transports and in both of its eras. */

import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { stage } from "../durable/stage.ts";
import { symbiArguments, until } from "../support/process.ts";
import type { Json } from "../support/provider.ts";
import { served, TOKEN } from "./served.ts";

const AGENTS = `# Squares a number.
agent square(n: integer) { with { return n * n } }
agent chatter { description = "You chat" }
agent waiter(text: string) { with { llm_call(text) } }`;

async function connected(transport: Transport, mode: "legacy" | "auto" = "auto") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  async function call(name: string, args: Json = {}, signal?: AbortSignal) {
    const { content: [{ text }], isError }: Json = await client.callTool({ name, arguments: args }, { signal });
    return isError ? `Error: ${text}` : text;
  }
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  return { client, call, names, [Symbol.asyncDispose]: () => client.close() };
}

const overStdio = (cwd: string) =>
  new StdioClientTransport({
    command: Deno.execPath(),
    args: symbiArguments(["mcp", "serve"]),
    cwd,
    env: Deno.env.toObject(),
    stderr: "ignore",
  });

const overHttp = (origin: string, token: string) =>
  new StreamableHTTPClientTransport(new URL("/mcp", origin), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
  });

for (const [way, mode] of [["stdio", "legacy"], ["stdio", "auto"], ["HTTP", "legacy"], ["HTTP", "auto"]] as const) {
  Deno.test(`an assistant calls agents over ${way} (${mode})`, async () => {
    await using job = await stage({
      body: "return pay(x).paid",
      beside: AGENTS,
      tool: "human_approval = true",
      files: { ".env": "A=1" },
    });
    await using api = way === "HTTP" ? await served(job.root) : undefined;
    await using mcp = await connected(api ? overHttp(api.origin, TOKEN) : overStdio(job.root), mode);
    const square = (await mcp.client.listTools()).tools.find(({ name }) => name === "square")!;
    assert.deepEqual([square.description, square.inputSchema.properties], ["Squares a number.", {
      n: { type: "integer" },
    }]);
    assert.equal(await mcp.call("square", { n: 5 }), "25");
    assert.match(await mcp.call("square", { n: "five" }), /^Error: Argument "n" of square\(\) must be integer/);
    assert.match(await mcp.call("square", { n: 2 ** 60 }), /^Error: .* too large/);
    assert.equal(await mcp.call("chatter", { message: "hi" }), "re hi");
    assert.equal(await mcp.call("invoke_agent", { agent: "chatter", prompt: "ho" }), "re ho");

    assert.equal(JSON.parse(await mcp.call("list_agents")).length, 4);
    assert.match(await mcp.call("get_agent_dsl", { agent: "square" }), /^agent square.*n \* n \} \}$/);
    assert.equal(JSON.parse(await mcp.call("parse_dsl", { content: "agent a(" })).valid, false);
    assert(JSON.parse(await mcp.call("parse_dsl", { file: "agents/job.symbi" })).agents.includes("job"));
    for (const file of [".env", "../a.symbi", "symbiont.toml"]) {
      assert.match(await mcp.call("parse_dsl", { file }), /^Error/);
    }

    const [, id] = /waiting for an approval of pay.* id (\S+)$/.exec(await mcp.call("job", { x: "rent" }))!;
    await job.symbi("approvals", "approve", (await job.data("approvals"))[0].id);
    assert.deepEqual([await mcp.call("get_run", { id }), job.paid()], ["rent", ["rent"]]);
  });
}

Deno.test("an assistant that cancels its request cancels the run", async () => {
  await using job = await stage({ body: "", beside: AGENTS });
  job.stalls.add("wait");
  await using mcp = await connected(overStdio(job.root));
  const stop = new AbortController();
  const call = assert.rejects(mcp.call("waiter", { text: "wait" }, stop.signal));
  await until(() => job.prompts().length > 0);
  stop.abort();
  await call;
  await until(async () => (await job.newest()).status === "cancelled");
});

Deno.test("over HTTP, a token decides which tools there are", async () => {
  await using job = await stage({ body: "", beside: AGENTS, config: '[http]\nmax_body = "10KB"' });
  const token = async (...options: string[]) => (await job.symbi("token", "add", ...options)).stdout.trim();
  const [reader, maths] = [
    await token("reader", "--scope", "read"),
    await token("maths", "--scope", "run", "--agent", "square"),
  ];
  await using api = await served(job.root);
  await assert.rejects(connected(overHttp(api.origin, "wrong")));
  await using reading = await connected(overHttp(api.origin, reader));
  assert.deepEqual(await reading.names(), ["list_agents", "get_agent_dsl", "parse_dsl"]);
  await assert.rejects(reading.call("square", { n: 1 }), /There is no tool/);
  await assert.rejects(reading.call("parse_dsl", { content: " ".repeat(20_000) }), /too_large/);
  await using running = await connected(overHttp(api.origin, maths));
  assert.deepEqual(await running.names(), ["square", "list_agents", "invoke_agent", "get_run"]);
  assert.match(await running.call("invoke_agent", { agent: "job", prompt: "a" }), /There is no agent/);
});
