import assert from "node:assert/strict";
import { parseToml } from "../../lib/project/toml.ts";
import { PACKAGES, SERVER_COMMAND, SERVER_FILE, withPackages } from "../support/mcp.ts";
import { symbi } from "../support/process.ts";
import { scratchProject, sessionIn } from "../support/project.ts";
import { type Json, mockProvider } from "../support/provider.ts";
import { withTools } from "../support/tools.ts";

const tool = (name: string, properties: Json = {}, more: Json = {}) => ({
  name,
  description: `Does ${name}`,
  inputSchema: { type: "object", properties, ...more },
});

Deno.test("all nine tools of the official memory server work, once the printed permits are copied", async () => {
  using project = scratchProject();
  const command = withPackages("@modelcontextprotocol/server-memory");
  const variable = `MEMORY_FILE_PATH=${project.root}/graph.jsonl`;
  const options = ["--env", variable, ...PACKAGES.flatMap((path) => ["--read", path])];
  const { status, stdout, stderr } = symbi(project.root, ["mcp", "add", "kg", ...options, "--", ...command]);
  assert.deepEqual([status, stderr, /Wrote 9 manifests/.test(stdout)], [0, "", true]);
  await using repl = await sessionIn(project.root);
  await assert.rejects(repl.run("kg_read_graph()"), /no rule permits it/);
  project.write("policies/kg.cedar", stdout.slice(stdout.indexOf("//")));

  const value = async (input: string) =>
    JSON.parse(await repl.session.evaluate(`to_json(${input})`, ({ value }) => value as string));
  const [ada, bob] = ["Ada", "Bob"].map((name) => ({ name, entityType: "person", observations: ["born"] }));
  const knows = [{ from: "Ada", to: "Bob", relationType: "knows" }];
  assert.deepEqual(await value(`kg_create_entities(${JSON.stringify([ada, bob])})`), { entities: [ada, bob] });
  assert.deepEqual(await value(`kg_create_relations(${JSON.stringify(knows)})`), { relations: knows });
  await value('kg_add_observations([{entityName: "Ada", contents: ["wrote; (notes)"]}])');
  assert.deepEqual(await value('kg_search_nodes("notes").entities[0].observations'), ["born", "wrote; (notes)"]);
  await value('kg_delete_observations([{entityName: "Ada", observations: ["wrote; (notes)"]}])');
  assert.deepEqual(await value('kg_open_nodes(["Ada", "Bob"])'), { entities: [ada, bob], relations: knows });
  await value(`kg_delete_relations(${JSON.stringify(knows)})`);
  assert.deepEqual(await value("kg_read_graph().relations"), []);
  await value('kg_delete_entities({entityNames: ["Bob"]})');
  assert.deepEqual(await value("kg_read_graph()"), { entities: [ada], relations: [] });
  assert.equal(symbi(project.root, ["mcp", "sync"]).stdout, "kg: 9 tools unchanged\n");
});

Deno.test("a tool that has changed is refused until sync, which keeps edits and comments", async () => {
  const amount = { type: "number" };
  await using tools = await withTools(SERVER_FILE);
  const list = (...listed: Json[]) => tools.write("listed.json", JSON.stringify(listed));
  list(tool("pay", { amount, old: { type: "string" }, to: { type: "string" } }), tool("gone"));
  symbi(tools.root, ["mcp", "add", "s", "--", ...SERVER_COMMAND]);
  const file = "tools/s_pay.clad.toml";
  tools.write(
    file,
    tools.read(file).replace("[tool]", "[tool]\ntimeout_seconds = 99")
      .replace('"number"', '"number"\nmax = 50 # As "agreed"').replace(/(args.to]\n.*)/, "$1\nallowed = ['ada']"),
  );
  assert.equal((await tools.call("s_pay", { amount: 1 })).status, "success");

  const changed = tool("pay", { amount, memo: { type: "string", description: "'''\u001b" } }, { required: ["amount"] });
  list({ ...changed, description: "Pays \u001b[2Jtwice" }, tool("new"), tool("unwanted"));
  assert.match(
    (await tools.call("s_pay", { amount: 1 })).text,
    /changed the description and input schema of "pay".*mcp sync/,
  );
  assert.match((await tools.call("s_gone")).text, /no longer has the tool "gone"/);
  tools.write("mcp-config.toml", `${tools.read("mcp-config.toml")}skip = ["unwanted"]`);
  const { status, stdout } = symbi(tools.root, ["mcp", "sync"]);
  assert.deepEqual([status, stdout.includes("\u001b")], [0, false]);
  for (
    const part of [
      /^\+ .*Pays/m,
      /Check args.to:/,
      /no longer has the tool of tools\/s_gone/,
      /Wrote 1 manifest:\n.*s_new/,
    ]
  ) {
    assert.match(stdout, part);
  }
  const { tool: { timeout_seconds }, args }: Json = parseToml(tools.read(file));
  assert.deepEqual([timeout_seconds, Object.keys(args)], [99, ["amount", "to", "memo"]]);
  assert.match(tools.read(file), /^# Written by[^]*# As "agreed"\nmax = 50\nrequired = true/);
  assert.equal((await tools.call("s_pay", { amount: 1, memo: "m" })).status, "success");
  assert.match((await tools.call("s_pay", { amount: 51 })).text, /at most 50/);
});

Deno.test("odd names and schemas give manifests that load, and a model is offered the server's own", async () => {
  const node = { type: "object", properties: { kids: { type: "array", items: { $ref: "#/$defs/Node" } } } };
  const properties = {
    "$top": { type: "integer", minimum: 1 },
    "a.b": { anyOf: [{ type: "string", format: "date" }, { type: "null" }], default: null },
    either: { type: ["string", "number"] },
    cleared: { type: ["string", "null"] },
    tree: { $ref: "#/$defs/Node" },
    kind: { type: "string", enum: ["x", "y"] },
    labels: { type: "object", additionalProperties: { type: "string" } },
  };
  await using model = await mockProvider(() => "Done");
  await using tools = await withTools({
    ...SERVER_FILE,
    ...model.files(),
    "listed.json": JSON.stringify([
      tool("../get-it", properties, { required: ["cleared"], $defs: { Node: node } }),
      tool("x".repeat(100), { mail: { type: "string", pattern: "^(?!a)" }, what: true }),
      tool("x".repeat(101)),
    ]),
  });
  assert.equal(symbi(tools.root, ["mcp", "add", "my-s", "--", ...SERVER_COMMAND]).stderr, "");
  assert.doesNotMatch(await tools.run(":tools"), /Broken/);
  const [name, long] = ["my_s____get_it", `my_s_${"x".repeat(55)}`];
  const given = { either: "5", cleared: null, tree: { kids: [{ kids: [] }] }, labels: { a: "b" } };
  const { envelope } = await tools.call(name, { top: 1, a_b: "2030-01-02", ...given });
  assert.deepEqual(JSON.parse(envelope.results[0].text).params.arguments, { "$top": 1, "a.b": "2030-01-02", ...given });
  assert.match((await tools.call(name, { cleared: "", top: 0 })).text, /do not fit the tool's schema at "\/\$top"/);
  assert.equal((await tools.call(long, { mail: "b", what: [1] })).status, "success");
  assert.equal((await tools.call(`${long}_2`)).status, "success");
  await tools.run(`reason("s", "u", {tools: ["${name}"]})`);
  const { $top: top, "a.b": a_b, ...rest } = properties;
  assert.deepEqual(model.heard[0].body.tools[0].function.parameters, {
    type: "object",
    properties: { top, a_b, ...rest },
    required: ["cleared"],
    $defs: { Node: node },
  });
});

Deno.test("mcp add writes nothing unless it succeeds, and overwrites nothing", () => {
  const config = '# Mine\n[servers.old]\ncommand = "x"\n';
  const mine = '[tool]\nname = "mine"';
  using project = scratchProject({
    ...SERVER_FILE,
    "mcp-config.toml": config,
    "tools/s_a.clad.toml": mine,
    "listed.json": JSON.stringify([tool("a")]),
  });
  const cases: [string[], number, RegExp][] = [
    [["add", "s"], 2, /needs either a command or --url/],
    [["add", "s", "npx", "-y", "thing"], 2, /Put -- before the server's command/],
    [["add", "s", "--env", "A", "--", "true"], 2, /--env takes NAME=VALUE/],
    [["add", "../s", "--", "true"], 1, /cannot be the name of a server/],
    [["add", "old", "--", "true"], 1, /already has a server "old"/],
    [["add", "s", "--", "sh", "-c", "echo No key >&2; exit 4"], 1, /status 4. Its stderr: No key/],
    [["add", "s", "--read", "/srv/*", "--", "true"], 1, /Expected one file or folder/],
    [["add", "s", "--write", "policies", "--", "true"], 1, /Cannot name "policies": symbi acts on what it says/],
    [["add", "s", "--read", "a", "--url", "http://127.0.0.1:1"], 1, /confinement, which need a command/],
    [["add", "s", "--", "sh", "-c", ">planted.symbi"], 1, /Warning: The protected "planted.symbi" appeared/],
    [["sync", "s"], 1, /There is no server "s"/],
    [["list"], 2, /Use mcp add, mcp sync or mcp serve/],
  ];
  for (const [args, expected, message] of cases) {
    const { status, stderr } = symbi(project.root, ["mcp", ...args]);
    assert.deepEqual([status, message.test(stderr), project.read("mcp-config.toml")], [expected, true, config], stderr);
  }
  assert.match(symbi(project.root, ["mcp", "add", "s", "--", ...SERVER_COMMAND]).stdout, /tools\/s_a_2.clad.toml/);
  assert.deepEqual([project.read("mcp-config.toml").startsWith(config), project.read("tools/s_a.clad.toml")], [
    true,
    mine,
  ]);
});
