import assert from "node:assert/strict";
import { showResult } from "../../lib/session/result.ts";
import { mcpTool, PACKAGES, SERVER_COMMAND, SERVER_FILE, serverConfig, withPackages } from "../support/mcp.ts";
import { isAlive, lacks, NO_PS, symbi, until } from "../support/process.ts";
import type { Files } from "../support/project.ts";
import { type Json, mockProvider } from "../support/provider.ts";
import { withTools } from "../support/tools.ts";

const RAW = '[args.out]\ntype = "text"\n[args.err]\ntype = "text"\n[args.exit]\ntype = "integer"';

async function withServer(files: Files = {}) {
  const mark = crypto.randomUUID();
  const tools = await withTools({
    ...SERVER_FILE,
    ...serverConfig([...SERVER_COMMAND, mark]),
    ...mcpTool("tally", "", "count"),
    ...mcpTool("raw", RAW),
    ...files,
  });
  const text = async (name: string, args?: Json) => (await tools.call(name, args)).envelope.results[0].text;
  return {
    ...tools,
    text,
    isAlive: () => isAlive(mark),
    life: () => tools.read("life").trim().split("\n").filter((line) => !line.includes("/initial")),
  };
}

const answer = (result: string) => `{"jsonrpc":"2.0","id":ID,"result":${result}}\n`;

Deno.test("the prompt keeps its session until :clear, and a host's call has one for its tree of runs", async () => {
  await using tools = await withServer();
  assert.deepEqual([await tools.text("tally"), await tools.text("tally")], ["1", "2"]);
  await tools.run(`agent inner() { capabilities = ["execute"]\n with { return tally()[0].text } }
    function outer() { return sort(parallel_map([1, 2, 3], (n) => inner())) }`);
  for (const _ of [1, 2]) assert.equal(await tools.session.evaluate({ name: "outer" }, showResult), '["1", "2", "3"]');
  assert.equal(await tools.text("tally"), "3");
  await tools.run(":clear");
  assert.deepEqual(tools.life(), ["started", ...Array(2).fill(["started", "input ended"]).flat(), "input ended"]);
  assert.equal(await tools.text("tally"), "1");
});

Deno.test("a message keeps its sender's session after the sender has ended", async () => {
  await using tools = await withServer({
    "main.symbi":
      `agent late(text: string) { capabilities = ["execute"]\n with { sleep(50ms); print(tally()[0].text) } }
      tally(); send_to("late", "go"); 0`,
  });
  assert.deepEqual(symbi(tools.root, ["run", "main.symbi"]), { status: 0, stdout: "0\n", stderr: "2\n" });
  assert.deepEqual(tools.life(), ["started", "input ended"]);
});

Deno.test("a server that outstays the end of its input gets SIGTERM, and then SIGKILL", { ignore: NO_PS }, async () => {
  await using tools = await withServer({ stubborn: "" });
  await tools.text("tally");
  assert(tools.isAlive());
  await tools.run(":clear");
  assert.deepEqual([tools.life(), tools.isAlive()], [["started", "input ended", "terminated"], false]);
});

Deno.test("a call that times out is cancelled if it only reads, and otherwise ends the server", async () => {
  await using tools = await withServer({
    ...mcpTool("look", "timeout_seconds = 0.3\nread_only = true", "raw"),
    ...mcpTool("pay", "timeout_seconds = 0.3", "raw"),
  });
  await tools.text("tally");
  assert.match((await tools.call("look")).text, /timed out/);
  assert.equal(await tools.text("tally"), "2");
  assert(tools.life().includes("notifications/cancelled"));
  assert.match((await tools.call("pay")).text, /timed out/);
  assert.equal(await tools.text("tally"), "1");
});

Deno.test("a server that ends between calls is reported before it is started again", { ignore: NO_PS }, async () => {
  await using tools = await withServer();
  await tools.call("raw", { out: answer('{"content":[]}'), exit: 3 });
  await until(() => !tools.isAlive());
  assert.match((await tools.call("tally")).text, /"s" failed.*it ended with the status 3/);
  assert.equal(await tools.text("tally"), "1");
});

Deno.test("64-bit integers go both ways exactly, and policy sees them so", async () => {
  const args = '[args.id]\ntype = "integer"\n[args.of]\ntype = "object"\n[args.n]\ntype = "number"';
  await using tools = await withServer({
    ...mcpTool("echo", args),
    "policies/no.cedar": `forbid (principal, action == Action::"tool_call::echo", resource)
      when { context.invocation.resolved.upstream_arguments.id == 9007199254740995 };`,
  });
  assert.match(
    await tools.run("echo(9007199254740993, {ids: [-9223372036854775807], none: null}, 0.5)[0].text"),
    /id\W+9007199254740993,\W+of\W+ids\W+\[-9223372036854775807\],\W+none\W+null\},\W+n\W+0.5\}/,
  );
  assert.equal((await tools.call("echo", { id: "9007199254740995" })).status, "denied");
  const out = answer('{"content":[],"structuredContent":{"id":9007199254740993,"2":2.0,"u":18446744073709551615}}');
  assert.match(
    await tools.run(`to_json(raw(${JSON.stringify(out)}))`),
    /9007199254740993,\W+2\W+2.0,\W+u\W+18446744073709551615/,
  );
});

Deno.test("a failure shows the server's data and stderr, and a malformed reply is named", async () => {
  await using tools = await withServer();
  const error = '{"jsonrpc":"2.0","id":ID,"error":{"code":-32000,"message":"No row","data":{"id":9007199254740993}}}\n';
  const cases: [Json, RegExp][] = [
    [
      { out: error, err: "Trace" },
      /No row \(error -32000\). Its data: \{"id":"9007199254740993"\}. Its stderr: Trace$/,
    ],
    [{ out: answer('{"content":[],"isError":true}'), err: "Why" }, /"stderr": "Why"/],
    [{ err: "\u001b[31mBoom\u001b[0m", exit: 1 }, /it ended with the status 1. Its stderr: Boom$/m],
    [{ out: '{"jsonrpc":"2.0","id":ID,"result":{"n":NaN}}\n' }, /malformed reply, which is not JSON: .*NaN/],
    [{ out: '{\n  "jsonrpc": "2.0",\n' }, /malformed reply, which is not JSON/],
    [{ out: '{"id":ID,"result":{"content":[]}}\n' }, /not a JSON-RPC 2.0 message/],
    [{ out: '{"jsonrpc":"2.0","id":ID}\n' }, /not a JSON-RPC 2.0 message/],
    [{ out: answer("null") }, /not a JSON-RPC 2.0 message/],
    [{ out: '{"jsonrpc":"2.0","id":999,"result":{}}\n' }, /id is that of no request/],
    [
      { out: '{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Bad"}}\n' },
      /an error that has no id: .*Bad/,
    ],
    [{ out: answer('{"content":"text"}') }, /malformed reply.*content/],
    [{ out: "Content-Length: 2\r\n\r\n{}" }, /a message a line/],
  ];
  for (const [args, message] of cases) {
    const { status, text } = await tools.call("raw", args);
    assert.deepEqual([status, message.test(text)], ["error", true], text);
  }
  const refusal = answer('{"content":[{"type":"text","text":"No row"}],"isError":true}');
  await assert.rejects(tools.run(`raw(${JSON.stringify(refusal)})`), { message: "raw() failed: No row" });
  const noise = 'Listening\n{"level":30,"id":1}\n{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"No"}}\n';
  assert.equal((await tools.call("raw", { out: noise + answer('{"content":[]}') })).status, "success");
});

Deno.test("env reads [secrets], and one that is unmapped or unset starts nothing", async () => {
  await using tools = await withServer({
    ...mcpTool("token"),
    "symbiont.toml": '[secrets]\n"$KEY" = "MCP_TEST_KEY"\n"$UNSET" = "MCP_TEST_UNSET"',
    ".env": "MCP_TEST_KEY=abcdefgh12",
  });
  const give = (text: string) =>
    tools.write("mcp-config.toml", serverConfig(SERVER_COMMAND, `env.TOKEN = "${text}"`)["mcp-config.toml"]);
  give("${UNSET}");
  assert.match((await tools.call("token")).text, /needs \$\{UNSET\}, and the variable MCP_TEST_UNSET is not set/);
  give("${HOME}");
  assert.match(
    (await tools.call("token")).text,
    /not mapped to a variable. Add "\$HOME" = "VARIABLE" under \[secrets\]/,
  );
  assert.throws(tools.life);
  give("$${a} ${KEY}");
  assert.equal(await tools.text("token"), "21hgfedcba }a{$");
  assert.match((await tools.call("raw", { err: "TOKEN", exit: 1 })).text, /Its stderr: \$\{a\} \[secret\]$/m);
});

Deno.test("a server that could not be reached as it is written is refused", async () => {
  const cases = {
    'command = "x"\nurl = "http://localhost"': /exactly one of command and url/,
    'command = "x"\nheaders.a = "b"': /headers, which need a url/,
    'url = "http://localhost"\nenv.a = "b"': /args or env, which need a command/,
    'url = "http://localhost/${KEY}"': /secret in its url/,
    'url = "file:///a"': /only http and https/,
    'command = "x"\nargs = ["${KEY}"]': /secret in its args/,
    'command = "no-such-program"': /Cannot run "no-such-program"/,
  };
  await using tools = await withServer({ "symbiont.toml": '[secrets]\n"$KEY" = "MCP_TEST_KEY"' });
  for (const [table, message] of Object.entries(cases)) {
    tools.write("mcp-config.toml", `[servers.s]\n${table}`);
    assert.match((await tools.call("tally")).text, message);
  }
  await using strict = await withServer({ "symbiont.toml": '[schemapin]\nmode = "strict"' });
  assert.match((await strict.call("tally")).text, /does not check the signatures/);
});

Deno.test("a model gets the text and the structured content, once, and no base64", async () => {
  const data = "iVBORw0KGgo1".repeat(200);
  const image = { type: "image", mimeType: "image/png", data };
  const text = (text: string) => ({ type: "text", text });
  const cases: [Json, string][] = [
    [{ content: [], structuredContent: { n: 1 } }, '{"n":1}'],
    [{ content: [text("Found")], structuredContent: { n: 1 } }, 'Found\n{"n":1}'],
    [{ content: [text("[ 1 ]")], structuredContent: { rows: [1] } }, "[ 1 ]"],
    [{ content: [text("No such row")], isError: true }, "[Error] No such row"],
    [{ content: [text("A"), image] }, "A\n[Not shown: 1800 bytes of image/png]"],
    [
      { content: [], structuredContent: { ...image, data: "QUJD" } },
      '{"type":"image","mimeType":"image/png","data":"[Not shown: 3 bytes of binary data]"}',
    ],
    [
      { content: [text(`![](data:image/png;base64,QUJD) ${data}`)] },
      "![]([Not shown: 3 bytes of image/png]) [Not shown: 1800 bytes of binary data]",
    ],
    [
      { content: [text(`File\n${data.replace(/.{60}/g, "$&\n")}End`)] },
      "File\n[Not shown: 1800 bytes of binary data]\nEnd",
    ],
    [{ content: [text("Id1\n".repeat(300))] }, "Id1\n".repeat(300)],
    [{ content: [text("ACGT".repeat(300))] }, "ACGT".repeat(300)],
    [{
      content: [
        { type: "resource", resource: { uri: "a:b", blob: data } },
        { type: "resource", resource: { uri: "a:c", text: "C" } },
        { type: "resource_link", uri: "a:d", name: "D" },
      ],
    }, "[a:b]\n[Not shown: 1800 bytes of binary data]\n[a:c]\nC\n[Link: a:d, D]"],
  ];
  const calls = cases.map(([result]): [string, Json] => ["raw", { out: answer(JSON.stringify(result)) }]);
  await using model = await mockProvider((_, index) => index === 0 ? { calls } : "Done");
  await using tools = await withServer({ ...mcpTool("raw", `read_only = true\n${RAW}`), ...model.files() });
  await tools.run('reason("s", "u")');
  const told = model.heard[1].body.messages.filter(({ role }: Json) => role === "tool").map(({ content }: Json) =>
    content
  );
  assert.deepEqual(told, cases.map(([, expected]) => expected));
});

Deno.test("a server that has only the protocol of 2026 is reached too", async () => {
  await using tools = await withServer({
    "tools/modern.js": `import { McpServer } from "@modelcontextprotocol/server";
      import { serveStdio } from "@modelcontextprotocol/server/stdio";
      let calls = 0;
      serveStdio(() => {
        const server = new McpServer({ name: "s", version: "1" });
        server.registerTool("count", {}, () => ({ content: [{ type: "text", text: String(++calls) }] }));
        return server;
      }, { legacy: "reject" });`,
    ...serverConfig(withPackages("tools/modern.js"), `confinement.read = ${JSON.stringify(PACKAGES)}`),
  });
  assert.deepEqual([await tools.text("tally"), await tools.text("tally")], ["1", "2"]);
});

Deno.test("a read that times out goes back to the model, and a write that fails ends the loop", async () => {
  const failure = answer('{"content":[],"isError":true}');
  const turns: [string, Json][] = [["look", {}], ["raw", { exit: "x" }], ["raw", { out: failure }]];
  await using model = await mockProvider((_, index) => ({ calls: [turns[index]] }));
  await using tools = await withServer({
    ...mcpTool("look", "timeout_seconds = 0.3\nread_only = true", "raw"),
    ...model.files(),
  });
  assert.notEqual(await tools.run('reason("s", "u").termination_reason'), '"Completed"');
  assert.deepEqual(model.heard.slice(1).map(({ user }) => user), [
    '[Error] The tool "look" timed out after 0.3s, and was stopped',
    '[Schema validation failed] Argument "exit" must be an integer',
  ]);
});

Deno.test(
  "an agent in a sandbox shares no server with a caller outside",
  { ignore: lacks("bwrap", /bubblewrap/) },
  async () => {
    await using tools = await withServer();
    await tools.run(`agent boxed() { capabilities = ["execute"]\n with sandbox = "tier1" { return tally()[0].text } }`);
    assert.equal(await tools.run("[tally()[0].text, boxed(), boxed(), tally()[0].text]"), '["1", "1", "2", "2"]');
  },
);

Deno.test("a recording of calls replays without the server", async () => {
  await using tools = await withServer(mcpTool("echo", '[args.id]\ntype = "integer"\n[args.of]\ntype = "array"'));
  for (
    const input of [":record on calls.jsonl", "tally()", "echo(9007199254740993, [1.5])", "tally()", ":record off"]
  ) {
    await tools.run(input);
  }
  const { status, stdout, stderr } = symbi(tools.root, ["replay", "calls.jsonl"]);
  assert.deepEqual([status, tools.life()], [0, ["started"]], stdout + stderr);
});

Deno.test("an error with megabytes of base64 in it is told in a line", async () => {
  const out = answer('{"content":[{"type":"text","text":"BIG"}],"isError":true}');
  await using tools = await withServer();
  await assert.rejects(tools.run(`raw(${JSON.stringify(out)})`), {
    message: "raw() failed: [Not shown: 6000000 bytes of binary data]",
  });
  assert.match((await tools.call("raw", { out: "BIGBIG" })).text, /larger than the limit of 10MB/);
});
