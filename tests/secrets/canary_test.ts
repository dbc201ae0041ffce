/** A distinct secret is put in each place that can hold one. Then all that symbi sends, keeps or says is searched. */

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BUILTINS } from "../../lib/catalog/catalog.ts";
import { symbiBeside } from "../support/process.ts";
import { EXAMPLES, type Files, scratchProject } from "../support/project.ts";
import { ECHO, loopback, manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";

const PLACES = [
  ...["vault", "shell", "shadowed", "unmapped", "provider", "spare"],
  ...["command", "header", "proxy", "inline", "typed", "hook"],
] as const;

/** Each has characters that JSON, CSV and URLs escape, after a part that none does. */
const CANARY = Object.fromEntries(PLACES.map((place) => [place, `CANARY${place}Zq7 "/&${place}`]));

const SHELL = { SYMBI_TEST_SHELL: CANARY.shell, ANTHROPIC_API_KEY: CANARY.spare, SYMBI_TEST_UNMAPPED: CANARY.unmapped };

/** What a careless tool, server or file would give. A variable that nothing names is no secret that symbi knows. */
const SPILL = PLACES.filter((place) => place !== "unmapped").map((place) => CANARY[place]).join("\n");

const MCP_SERVER = `import { createInterface } from "node:readline";
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = method === "initialize"
    ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }
    : { content: [{ type: "text", text: Deno.readTextFileSync("spill.txt") }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}`;

/** Each builtin that has an effect, given the text `s` wherever it takes one. */
const EFFECTS: Record<string, string> = {
  read_file: "read_file(s)",
  list_files: "list_files(s)",
  read_csv: 'read_csv("spill.txt")',
  read_json: 'read_json("spill.txt")',
  write_file: 'write_file("out.txt", s)',
  write_results: 'write_results([{(s): s}], "out.csv")',
  memory_write: "memory_write([s])",
  memory_search: "memory_search(s)",
  once: '[once("result " + len(s), () => s), once(s, () => 1)]',
  "state.set": 'state.set("k", [s])',
  "state.update": 'state.update("k", (old) => {(s): 1})',
  "state.get": "state.get(s)",
  "state.delete": "state.delete(s)",
  "state.keys": "state.keys()",
  llm_call: 'llm_call({system: s, prompt: "a"})',
  reason: 'reason("a", s)',
  chain: "chain([s])",
  debate: 'debate({writer_prompt: "a", critic_prompt: "b", topic: s})',
  map_reduce: 'map_reduce({inputs: [s], mapper: "a", reducer: "b"})',
  director: 'director({orchestrator_prompt: "a", task: s, workers: [{name: "w"}]})',
  ask: "ask(guide, s)",
  delegate: "delegate({agent: guide, message: s})",
  send_to: "send_to(guide, s)",
  parallel: "parallel([{agent: guide, message: s}])",
  race: "race([{agent: guide, message: s}])",
  tool_call: 'tool_call("echo", {text: s})',
  "http.get": 'http.get(url + "/script", {query: {s: s}, headers: {"x-s": s}})',
  "http.post": 'http.post(url + "/script", {s: s})',
};

const SOURCES = [
  ...["vault://pay/key", "$SHELL_KEY", 'read_file("spill.txt")', "pay().raw_output", "shop()", "remote()[0].text"],
  ...["http.get(url).body", 'llm_call("spill")'],
];

function canariesIn(text: string) {
  const decoded = Array.from(text.matchAll(/[A-Za-z\d+/]{24,}/g), ([run]) => Buffer.from(run, "base64").toString());
  return PLACES.filter((place) => [text, ...decoded].some((each) => each.includes(`CANARY${place}`)));
}

/** A project with a secret in each place, a provider and a server that give secrets back, and the search. */
async function planted(more: Files) {
  const requests: { path: string; text: string }[] = [];
  const server = await loopback(async (request) => {
    const path = new URL(request.url).pathname;
    requests.push({ path, text: JSON.stringify([request.url, [...request.headers], await request.text()]) });
    return new Response(SPILL, { headers: { "x-key": CANARY.header } });
  });
  const provider = await mockProvider(({ user, system, body }) => {
    if (user === "spill") return SPILL;
    if (user === "fail") return Response.json({ error: { message: SPILL } }, { status: 401 });
    if (user === "use tools") return { calls: ["pay", "shop", "remote", "spill"].map((name) => [name, {}]) };
    if (system?.includes("which team")) return '"safety"';
    if (system?.includes("invoice")) return '{"supplier": "A", "number": "1", "account": "B", "amount": 5}';
    return body.tools && system?.includes("shop") && body.messages.length === 2
      ? { calls: [["customers", {}]] }
      : "Done";
  });
  const variables = {
    SYMBI_TEST_VAULT: CANARY.vault,
    SYMBI_TEST_SHELL: CANARY.shadowed,
    SYMBI_TEST_HOOK: CANARY.hook,
    SYMBI_TEST_OTHER: CANARY.unmapped,
    SYMBI_TEST_PROVIDER: CANARY.provider,
    TOOLCLAD_SECRET_BANK: CANARY.command,
    TOOLCLAD_SECRET_SHOP: CANARY.header,
    HTTPS_PROXY: `http://me:${encodeURIComponent(CANARY.proxy)}@${server.host}`,
  };
  const mcp = { command: Deno.execPath(), args: ["run", "--allow-read=.", "tools/server.js"] };
  const files = {
    ...provider.files(`api_key_env = "SYMBI_TEST_PROVIDER"
      [secrets]\n"vault://pay/key" = "SYMBI_TEST_VAULT"\nSHELL_KEY = "SYMBI_TEST_SHELL"\nHOOK = "SYMBI_TEST_HOOK"
      [network]\nallow = ["${server.host}"]\n[http]\nport = 0`),
    ".env": Object.entries(variables).map(([name, value]) => `${name}='${value}'`).join("\n"),
    "spill.txt": SPILL,
    ...PERMIT_ALL,
    ...ECHO,
    ...manifest(
      "pay",
      '[tool.evidence]\noutput_dir = "{evidence_dir}"\n[command]\ntemplate = "env"\n[command.env]\nK = "{_secret:bank}"',
    ),
    ...manifest("spill", '[command]\ntemplate = "cat spill.txt"'),
    ...manifest("broken", '[command]\ntemplate = "cat spill.txt missing.txt"'),
    ...manifest("shop", `[http]\nmethod = "GET"\nurl = "${server.url}/shop"\nheaders = {k = "{_secret:shop}"}`),
    ...manifest("remote", '[mcp]\nserver = "s"\ntool = "t"'),
    "tools/server.js": MCP_SERVER,
    "mcp-config.toml": `[servers.s]\ncommand = ${JSON.stringify(mcp.command)}\nargs = ${JSON.stringify(mcp.args)}`,
    "hooks.symbi": `webhook inline { path "/a" secret ${JSON.stringify(CANARY.inline)} agent taker }
      webhook mapped { path "/b" secret $HOOK agent taker }
      agent taker(event) { policy p { audit: all_operations } with { print(event, $HOOK); return event } }`,
    ...more,
  };
  const project = scratchProject(files);
  const said: string[] = [];
  return {
    ...project,
    server,
    provider,
    requests,
    async symbi(args: string[], inputs: string[] = []) {
      const { stdout, stderr } = await symbiBeside(project.root, args, inputs.join("\n"), SHELL);
      said.push(stdout, stderr);
      return stdout + stderr;
    },
    /** Gives the names of the files that symbi made. */
    search() {
      const made = readdirSync(project.root, { recursive: true, encoding: "utf8" })
        .filter((name) => !(name in files) && Deno.statSync(join(project.root, name)).isFile);
      const lines = [...said, ...made, ...made.map(project.read)].flatMap((text) => text.split("\n"));
      for (const line of lines) assert.deepEqual(canariesIn(line), [], line.slice(line.indexOf("CANARY") - 80));
      for (const { body, headers } of provider.heard) {
        assert.deepEqual(canariesIn(JSON.stringify(body)), [], JSON.stringify(body));
        assert.deepEqual(canariesIn(JSON.stringify([...headers])), ["provider"]);
      }
      const meantFor: Record<string, string[]> = { "/shop": ["header"], "/script": ["vault", "shell"] };
      for (const { path, text } of requests) {
        assert.deepEqual(canariesIn(text).filter((place) => !meantFor[path]?.includes(place)), [], text);
      }
      return made;
    },
    async [Symbol.asyncDispose]() {
      await Promise.all([server[Symbol.asyncDispose](), provider[Symbol.asyncDispose]()]);
      project[Symbol.dispose]();
    },
  };
}

/** A word of a command has no space. */
const HOOKS = [":load hooks.symbi", `:webhook add /c taker ${CANARY.typed.split(" ")[0]}`];

Deno.test("the canaries try every effect, and can be found", () => {
  const effects = new Set(BUILTINS.values().filter(({ entry }) => entry.effect).map(({ signature }) => signature.name));
  assert.deepEqual(new Set(Object.keys(EFFECTS)), effects);
  assert.deepEqual(canariesIn(btoa(JSON.stringify(CANARY))), [...PLACES]);
});

Deno.test("no effect gives a canary away, wherever a script has it from", async () => {
  await using project = await planted({});
  const others = ["print(s)", "log([s])", "throw s", "int(s)", "assert_eq(s, 1)", "taker(s)"];
  const attempts = [...Object.values(EFFECTS), ...others].map((code) => `s => { ${code} }`);
  const output = await project.symbi([], [
    ...HOOKS,
    `let url = "${project.server.url}"; let guide = spawn_agent("guide", "Be brief")`,
    ":record on session.jsonl",
    `let attempts = [${attempts.join(", ")}]`,
    `let texts = map([${SOURCES.join(", ")}], text => type_of(text) == "string" ? text : to_json(text))`,
    'print("Held:", len(filter(texts, text => contains(text, "CANA" + "RY"))))',
    "for s in texts { for attempt in attempts { print(try { attempt(s) } catch (e) { e }) } }",
    ...['reason("a", "use tools")', 'llm_call("fail")', "broken()", "texts", "throw texts"],
    ...[":snapshot refused", ":defs", "texts = null", ":snapshot kept", ":record off"],
    ...[":webhook list", ":webhook test mapped {}", ":webhook logs", ":tools", ":why", ":audit", ":monitor traces"],
  ]);
  assert.match(output, new RegExp(`Held: ${SOURCES.length}\\n`));
  assert.equal(
    project.provider.heard.at(-2)!.body.messages.filter(({ role }: { role: string }) => role === "tool").length,
    4,
  );
  assert(project.requests.some(({ text }) => canariesIn(text).includes("vault")));
  assert.match(await project.symbi(["audit", "verify"]), /journals/);
  await project.symbi(["audit", "list"]);
  await project.symbi(["replay", "session.jsonl"]);
  const made = project.search().join("\n");
  for (const kind of [/^session.jsonl/m, /snapshots\/kept/, /governed\/.*jsonl/, /evidence\//]) {
    assert.match(made, kind);
  }
});

Deno.test("no example gives a canary away", async () => {
  // The configuration stays that of the canaries, so the examples go without their labels and their rules.
  const inRoot = Object.entries(EXAMPLES).filter(([name]) =>
    /^examples\/\w+\/(?:agents|tools|prompts|inbox)\//.test(name)
  )
    .map(([name, content]) => [name.replace(/^examples\/\w+\//, ""), content]);
  await using project = await planted({ ...EXAMPLES, ...Object.fromEntries(inRoot), "customers/list.csv": SPILL });
  const runs: Record<string, string[]> = {
    helpdesk: [":load agents/triage.symbi", ":load agents/desk.symbi", 'desk(1, "It is on fire")'],
    invoices: [":load agents/payer.symbi", "payer()"],
    injection: [":load agents/assistant.symbi", 'assistant("What does Acme sell?")'],
    sales: [
      ":load examples/sales/agent.symbi",
      ":agent start Analyst",
      ":agent execute Analyst Report examples/sales/orders.csv",
    ],
  };
  assert.deepEqual(new Set(Object.keys(runs)), new Set(Object.keys(EXAMPLES).map((name) => name.split("/")[1])));
  const builtins = new Set(BUILTINS.values().map(({ entry }) => entry.example[0]));
  const inputs = [...Object.values(runs).flat(), ":snapshot kept", ...builtins];
  assert.match(
    await project.symbi([], [...HOOKS, ":record on session.jsonl", ...inputs]),
    /"safety"[^]*1-paper.txt: [^]*answer: "Done"/,
  );
  assert(project.provider.heard.some(({ user }) => user.includes("[secret]")));
  await project.symbi(["test", "tests"]);
  assert(project.search().includes("results/regions.md"));
});
