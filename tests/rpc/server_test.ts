import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { JSONRPCClient } from "json-rpc-2.0";
import { symbi, symbiArguments, until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";

function connect() {
  const project = scratchProject();
  const server = spawn(Deno.execPath(), symbiArguments(["repl", "--stdio"]), { cwd: project.root });
  const client = new JSONRPCClient((request) => void server.stdin.write(`${JSON.stringify(request)}\n`));
  const stderr: string[] = [];
  createInterface(server.stdout).on("line", (line) => client.receive(JSON.parse(line)));
  createInterface(server.stderr).on("line", (line) => stderr.push(line));
  return {
    client,
    stderr,
    evaluate: async (input: string) => await client.request("evaluate", { input }),
    async [Symbol.asyncDispose]() {
      server.stdin.end();
      await once(server, "close");
      project[Symbol.dispose]();
    },
  };
}

/** Sends lines that no client library would, and ends the input at once. */
function exchange(...lines: string[]) {
  using project = scratchProject();
  const { status, stdout } = symbi(project.root, ["repl", "--stdio"], lines.join("\n"));
  assert.equal(status, 0);
  return stdout.split("\n").slice(0, -1);
}

const request = (id: unknown, input: string) => ({ jsonrpc: "2.0", id, method: "evaluate", params: { input } });

Deno.test("the quick start, in both wire forms", async () => {
  await using rpc = connect();
  const agent = await rpc.evaluate("agent Greeter {}");
  assert.equal(agent.type, "agent");
  const [id] = /[\da-f-]{36}/.exec(agent.value)!;
  await rpc.evaluate("function greet(value: string) { return upper(value) }");
  await rpc.evaluate('behavior Welcome { steps { print("greeting"); return greet(args) } }');
  assert.deepEqual(await rpc.evaluate(`:agent start ${id}`), { value: 'Started agent "Greeter"', type: "string" });
  const command = `:agent execute ${id} Welcome hello`;
  assert.deepEqual(await rpc.evaluate(command), { value: "HELLO", type: "string" });
  assert.deepEqual(await rpc.client.request("execute", { command }), { output: '"HELLO"' });
  assert.deepEqual(await rpc.client.request("evaluate", { code: "[1.0]" }), { output: "[1.0]" });
  assert.deepEqual(await rpc.client.request("evaluate", ["let x = 42"]), { value: "42", type: "integer" });
  await until(() => rpc.stderr.includes("greeting"));
});

Deno.test("a failure carries its diagnostic", async () => {
  await using rpc = connect();
  const { code, message, data: { rendered, ...data } } = await rpc.evaluate('"😀"\n"😀" + lenn("a")').catch((error) =>
    error
  );
  const place = { file: "<input>", line: 2, column: 7 };
  assert.deepEqual([code, message], [-32000, 'Unknown function "lenn"']);
  assert.deepEqual(data, {
    severity: "error",
    code: "undefined",
    message,
    hint: 'Did you mean "len"?',
    ...place,
    stack: [{ name: "top level", ...place }],
  });
  assert.match(rendered, /\^\^\^\^/);
});

Deno.test("complete", async () => {
  await using rpc = connect();
  const completion = await rpc.client.request("complete", { input: "1 + uppe(x)", cursor: 8 });
  assert.deepEqual(completion, { start: 4, completions: ["upper"] });
  await assert.rejects(async () => await rpc.client.request("complete", { input: "", cursor: 1 }), { code: -32602 });
});

Deno.test("$/cancelRequest stops the request that it names, running or queued", async () => {
  await using rpc = connect();
  const send = (id: string, input: string) => rpc.client.requestAdvanced(request(id, input) as never);
  const replies = [send("loop", 'print("go"); while true {}'), send("queued", "let lost = 1"), send("spared", "1 + 1")];
  await until(() => rpc.stderr.includes("go"));
  for (const id of ["unknown", "queued", "loop"]) rpc.client.notify("$/cancelRequest", { id });
  const outcomes = (await Promise.all(replies)).map(({ result, error }) => result?.value ?? error?.data.code);
  assert.deepEqual(outcomes, ["cancelled", "cancelled", "2"]);
  await assert.rejects(rpc.evaluate("lost"), /Undefined variable/);
});

Deno.test("a batch is answered as one, without its notifications", () => {
  const lines = exchange(
    JSON.stringify([request(undefined, "let n = 1"), request(undefined, "1 / 0")]),
    JSON.stringify([request("a", "n"), request(undefined, "n = 2"), 7, request(null, "n")]),
  );
  assert.equal(lines.length, 1);
  const replies = JSON.parse(lines[0]).map(({ id, result, error }) => [id, result?.value ?? error.code]);
  assert.deepEqual(replies, [["a", "1"], [null, -32600], [null, "2"]]);
});

Deno.test("the standard errors", () => {
  const cases = [
    ["{", null, -32700],
    ["[]", null, -32600],
    ['{"jsonrpc": "2.0", "method": 1}', null, -32600],
    ['{"jsonrpc": "1.0", "id": 1, "method": "evaluate"}', 1, -32600],
    ['{"jsonrpc": "2.0", "id": {}, "method": "evaluate"}', null, -32600],
    ['{"jsonrpc": "2.0", "id": 2, "method": "evaluate", "params": "1"}', 2, -32600],
    ['{"jsonrpc": "2.0", "id": "", "method": "toString"}', "", -32601],
    ['{"jsonrpc": "2.0", "id": 0, "method": "evaluate", "params": {"input": 1}}', 0, -32602],
    [JSON.stringify(request(3, " ".repeat(2 ** 24))), null, -32600],
    ['{"id": 4, "method": "execute"}', 4, -32602],
  ];
  const replies = exchange(...cases.map(([line]) => `${line}\r\n`), '{"jsonrpc": "2.0", "method": "unknown"}');
  assert.deepEqual(
    replies.map((line) => JSON.parse(line)).map(({ id, error }) => [id, error.code]),
    cases.map((c) => c.slice(1)),
  );
});

Deno.test("an id comes back exactly, and the version may be left out", () => {
  assert.deepEqual(exchange('{"id": 18446744073709551615, "method": "evaluate", "params": {"code": "1"}}'), [
    '{"jsonrpc":"2.0","result":{"output":"1"},"id":18446744073709551615}',
  ]);
});

Deno.test("at the end of the input, pending requests are answered first, in order", () => {
  const replies = exchange(
    ...['sleep(50ms); "slow"', '"quick"'].map((input, id) => JSON.stringify(request(id, input))),
  );
  assert.deepEqual(replies.map((line) => JSON.parse(line).result.value), ["slow", "quick"]);
});

Deno.test(":quit is answered, and ends the server", async () => {
  using project = scratchProject();
  const server = spawn(Deno.execPath(), symbiArguments(["repl", "--stdio"]), { cwd: project.root });
  server.stdin.write(`${JSON.stringify(request(1, ":quit"))}\n`);
  const [[reply], [status]] = await Promise.all([once(server.stdout, "data"), once(server, "close")]);
  assert.deepEqual([JSON.parse(reply).id, status], [1, 0]);
});

Deno.test("a batch that is too long is refused whole", () => {
  using project = scratchProject();
  const { stdout } = symbi(project.root, ["repl", "--stdio"], `[${Array(100_001).fill(1)}]\n`);
  assert.match(JSON.parse(stdout).error.message, /at most 100000 messages/);
});
