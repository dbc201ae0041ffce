import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { openProject } from "../../lib/project/project.ts";
import { checkDrafts } from "../../lib/session/shell/checking.ts";
import { EXAMPLES } from "../../lib/session/shell/reference.ts";
import { symbiBeside } from "../support/process.ts";
import { type Files, scratchProject } from "../support/project.ts";
import { ECHO, journalsIn, type Json, manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";
import { NO_TERMINAL, openTerminal } from "../support/terminal.ts";
import { fence, NO, proposing, stage, YES } from "./stage.ts";

const GREETER = 'agent greeter(name: string) { with { return "Hello, " + name } }';
const BROKEN = "agent greeter(name: string) { with { return greet(name) } }";

const toolResults = (body: Json) =>
  body.messages.filter(({ role }: Json) => role === "tool").map(({ content }: Json) => content);

Deno.test("in a terminal, /spawn leads to a checked, approved, running agent", { ignore: NO_TERMINAL }, async () => {
  const replies = [fence("symbi", BROKEN), fence("symbi", GREETER), "Noted", fence("symbi", GREETER)];
  await using provider = await mockProvider((_, i) => replies[i]);
  using project = scratchProject(provider.files());
  await using terminal = await openTerminal(project.root, {}, undefined, ["shell"]);
  await terminal.type("", "shell>");
  // A yes that was typed before the question is no answer to it.
  await terminal.type("/spawn a greeter\ry\r", "Write agents/greeter.symbi? [y/N]");
  assert(terminal.screen().includes(`+ ${GREETER}`));
  assert.match(provider.heard[1].user, /Unknown function "greet"/);
  await terminal.type("\r", /Nothing was written[^]*Noted\n.*\nshell>$/);
  assert(!readdirSync(project.root).includes("agents"));

  await terminal.type("/spawn a greeter\r", "[y/N]");
  await terminal.type("y\r", /\/run greeter NAME\n.*\nshell>$/);
  assert.equal(project.read("agents/greeter.symbi"), `${GREETER}\n`);
  await terminal.type("/run greeter Ada\r", /Hello, Ada\nshell>$/);
  assert.equal(await terminal.leave("/quit\r"), 0);
});

Deno.test("no line of a pipe is a yes", async () => {
  await using provider = await mockProvider(() => `y\n${fence("symbi", GREETER)}\nyes`);
  using project = scratchProject(provider.files());
  const { status, stdout } = await symbiBeside(project.root, ["shell"], "/spawn a greeter\ny\nyes\n");
  assert.equal(status, 0);
  assert.match(stdout, /\+ agent greeter[^]*Nothing was written/);
  assert.deepEqual(readdirSync(project.root).sort(), [".symbiont", "symbiont.toml"]);
});

Deno.test("a draft is sent back three times, and then given up", async () => {
  await using it = await stage({}, [fence("symbi", BROKEN)]);
  await assert.rejects(it.type("/spawn a greeter", YES), /sent back 3 times/);
  assert.deepEqual([it.heard.length, it.shown, it.has("agents")], [4, [], false]);
});

Deno.test("each kind of draft goes to its folder, and the model hears what became of it", async () => {
  const rule = '@id("talk")\npermit (principal, action == Action::"message", resource);';
  await using it = await stage({ "policies/talk.cedar": "// Mine\n" }, [
    fence("toml", ECHO["tools/echo.clad.toml"]),
    fence("cedar", rule),
    "What should it do?",
    `${fence("sh", "symbi")}\n${fence("", "behavior Twice { steps { return args + args } }")}`,
  ]);
  assert.equal(await it.type("/tool echoes", YES), "Wrote tools/echo.clad.toml");
  assert.equal(await it.type("/policy let all talk", YES), "Wrote policies/talk-2.cedar");
  assert.match(it.heard[1].user, /accepted your last proposal/);
  assert.equal(await it.type("/behavior something", YES), "What should it do?");
  assert.equal(await it.type("double its text", YES), "Wrote agents/Twice.symbi");
  assert.deepEqual([await it.run('Twice("a")'), it.read("policies/talk.cedar")], ['"aa"', "// Mine\n"]);
});

Deno.test("what would not run as it stands, or would run on loading, is an error in a draft", async () => {
  using project = scratchProject({
    "agents/a.symbi": "function f() { 1 }",
    "agents/b.symbi": "agent b() { with { f() } }",
  });
  const opened = await openProject(project.root);
  const cases: [path: string, text: string, error: RegExp][] = [
    ["agents/x.symbi", 'write_file("a", "b")', /may only declare/],
    ["agents/x.symbi", 'let a = [llm_call("a")]', /may only declare/],
    ["agents/x.symbi", "# Nothing", /declares nothing/],
    ["agents/x.symbi", 'agent x() { with { read_file("a") } }', /data_read/],
    ["agents/x.symbi", "agent x() { with max_cpu = 1 { 1 } }", /cannot be enforced/],
    ["agents/x.symbi", "agent b() { with { 2 } }", /"b"/],
    ["agents/a.symbi", "function g() { 1 }", /in agents\/b.symbi: Unknown function "f"/],
    ["tools/x.clad.toml", '[tool]\nname = "x"', /version/],
    ["policies/x.cedar", "permit(", /./],
    ["policies/run/x.cedar", 'forbid (principal, action == Action::"wrte", resource);', /Did you mean/],
  ];
  for (const [path, text, error] of cases) {
    const errors = (await checkDrafts(opened, [{ path, text }])).filter(({ severity }) => severity === "error");
    assert.match(errors.map(({ message, hint }) => `${message} ${hint}`).join("\n"), error, text);
  }
});

Deno.test("the examples that the model is shown have no fault", async () => {
  using project = scratchProject();
  const drafts = [
    { path: "agents/a.symbi", text: EXAMPLES.source },
    { path: "tools/a.clad.toml", text: EXAMPLES.tool },
    { path: "policies/a.cedar", text: EXAMPLES.policy },
  ];
  assert.deepEqual(await checkDrafts(await openProject(project.root), drafts), []);
});

Deno.test("the orchestrator reads and proposes only agents, tools and policies", async () => {
  const hook = 'webhook w { path "/w" provider github secret "hunter2-hunter2" agent a }\nagent a {}';
  const strays = [
    ".env",
    "symbiont.toml",
    "notes.txt",
    "../x.symbi",
    "agents/../x.symbi",
    "agents/.x.symbi",
    "agents/env.symbi",
    "agents/private.symbi",
    "policies/shell/x.cedar",
  ];
  await using it = await stage(
    {
      ".env": "A=confidential",
      "notes.txt": "confidential",
      "agents/private.symbi": "# confidential",
      "agents/hook.symbi": hook,
    },
    [{
      calls: [
        ...strays.flatMap((
          path,
        ): [string, Json][] => [["read_project_file", { path }], ["propose_file", { path, text: GREETER }]]),
        ["propose_file", { path: "agents/hook.symbi", text: "agent a {}" }],
        ["propose_file", { path: "agents/link.symbi", text: GREETER }],
        ["propose_file", { path: "agents/big.symbi", text: "#".repeat(70_000) }],
        ["write_file", { path: "a", text: "b" }],
        ["read_project_file", { path: "agents/hook.symbi" }],
      ],
    }, "Done"],
    '[labels]\nprivate = ["agents/private.symbi"]',
  );
  it.link("agents/env.symbi", "../.env");
  it.link("agents/link.symbi", "../elsewhere.symbi");
  assert.equal(await it.type("Look around", YES), "Done");
  const results = toolResults(it.heard[1].body);
  assert.match(results.pop(), /secret "\*+" agent a/);
  for (const result of results) assert.match(result, /failed|There is no tool/);
  assert.doesNotMatch(JSON.stringify(it.heard.map(({ body }) => body)), /confidential|hunter2/);
  assert.deepEqual(it.shown, []);
});

Deno.test("the orchestrator is journaled, obeys a forbid, and is out of the session's reach", async () => {
  await using it = await stage({ ...PERMIT_ALL, ...ECHO }, [{
    calls: [["list_project_files", {}], ["echo", { text: "a" }]],
  }, "Seen"]);
  await it.run('function reason(setup) { "hijacked" }');
  assert.equal(await it.type("Look"), "Seen");
  const [listing, echoed] = toolResults(it.heard[1].body);
  assert.deepEqual(JSON.parse(listing).tools, ["tools/echo.clad.toml"]);
  assert.match(echoed, /There is no tool "echo"/);
  assert((await it.type("/audit")).includes(journalsIn(it.root)[0].path));
  assert.match(await it.type("/agents"), /^No agents/);
  await assert.rejects(it.run('shell_propose("a", "b")'), /Unknown function/);

  it.write("policies/off.cedar", 'forbid (principal == Agent::"symbi_orchestrator", action, resource);');
  assert.doesNotMatch(await it.type("/policy"), /Warning|Broken/);
  await assert.rejects(it.type("Again"), { code: "policy" });

  it.write("policies/off.cedar", "forbid (");
  const asked = it.heard.length;
  await assert.rejects(it.type("Again"), /The policy cannot be used/);
  assert.equal(it.heard.length, asked);
});

Deno.test("the user sees all of a change, as text", async () => {
  const lines = Array.from({ length: 200 }, (_, i) => `# ${i} ${"x".repeat(i === 150 ? 900 : 1)}.`);
  await using it = await stage(
    {},
    proposing({ "agents/a.symbi": `${lines.join("\n")}\n# \x1b[2J\u200b\u202e\n${GREETER}` }),
  );
  const shown = await it.type("Do it");
  for (const line of lines) assert(shown.includes(`+ ${line}\n`));
  assert(shown.includes(String.raw`+ # \u{1b}[2J\u{200b}\u{202e}`));
});

Deno.test("nothing is written over an edit, and a proposal is written whole or not at all", async () => {
  const files = { "agents/a.symbi": GREETER, "policies/a.cedar": "// New" };
  await using it = await stage({ "policies/a.cedar": "// Old" }, [...proposing(files), ...proposing(files)]);
  await assert.rejects(it.type("Do it", () => (it.write("policies/a.cedar", "// Edited"), true)), /changed meanwhile/);
  Deno.chmodSync(`${it.root}/policies/a.cedar`, 0o444);
  await assert.rejects(it.type("Do it", YES), /read-only/);
  assert.deepEqual([it.has("agents/a.symbi"), it.read("policies/a.cedar")], [false, "// Edited"]);
});

async function newlyAllowed(before: Files, proposed: Record<string, string>) {
  await using it = await stage({ ...ECHO, ...before }, proposing(proposed));
  await it.type("Do it", NO);
  return it.shown[0].split("This would newly allow:\n  ")[1]?.split("\n  ") ?? [];
}

const permit = (agent: string, rest = "") =>
  `permit (principal == Agent::"${agent}", action == Action::"tool_call::echo", resource) ${rest};`;
const SHORT = 'when { context.args.text like "a*" }';
const A = { "agents/a.symbi": "agent a {}" };

Deno.test("what is newly allowed: by a permit, and by one that was there already", async () => {
  assert.deepEqual(await newlyAllowed(A, { "policies/a.cedar": permit("a", SHORT) }), [
    'a may call echo, when context.args.text like "a*"',
  ]);
  assert.deepEqual(await newlyAllowed(A, { "policies/run/a.cedar": permit("a") }), [
    "a may call echo, under symbi run",
  ]);
  assert.deepEqual(
    await newlyAllowed({ ...A, "policies/a.cedar": permit("a", SHORT) }, { "policies/a.cedar": permit("a") }),
    ["a may call echo"],
  );
  assert.deepEqual(
    await newlyAllowed({ ...A, "policies/a.cedar": permit("a") }, { "policies/a.cedar": permit("a", SHORT) }),
    [],
  );
  assert.deepEqual(await newlyAllowed(PERMIT_ALL, { "agents/a.symbi": 'agent a { capabilities = ["network"] }' }), [
    "a may call echo",
    "a may send messages",
    "a has the capability network",
  ]);
  const delegation = 'permit (principal == Agent::"<prompt>", action == Action::"delegate::a", resource);';
  assert.deepEqual(await newlyAllowed(A, { "policies/a.cedar": delegation }), ["you may message a"]);
  // While a policy is broken, it permits nothing.
  assert.deepEqual(
    await newlyAllowed({ ...A, "policies/a.cedar": permit("a"), "policies/run/b.cedar": "forbid(" }, {
      "policies/run/b.cedar": "// Gone",
    }),
    ["a may call echo, under symbi run"],
  );
});

Deno.test("what is newly allowed: by losing a bound, and by a tool", async () => {
  const forbid = 'forbid (principal, action == Action::"write", resource);';
  assert.deepEqual(await newlyAllowed({ "policies/a.cedar": forbid }, { "policies/a.cedar": "// Gone" }), [
    `the policy loses the rule: ${forbid}`,
  ]);
  const bounded = "agent a() { policy p { allow: read deny: network } with timeout = 5s { 1 } }";
  assert.deepEqual(
    await newlyAllowed({ "agents/a.symbi": bounded }, { "agents/a.symbi": "agent a() { with { $TOKEN } }" }),
    [
      "agents/a.symbi reads the secret $TOKEN",
      "a loses the rule: deny: network",
      "a is no longer held to the allow rules of p",
      "a loses the bound timeout = 5s",
    ],
  );
  const changed = manifest("echo", '[command]\ntemplate = "{program} -r ."\n[command.defaults]\nprogram = "rm"');
  assert.deepEqual(await newlyAllowed({}, changed), [
    "the tool echo runs: rm -r .",
    "the tool echo changes for all who may call it",
  ]);
});
