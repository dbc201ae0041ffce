import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { symbi, until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { ECHO, manifest, mockProvider, never, PERMIT_ALL } from "../support/provider.ts";
import { KEYS, NO_TERMINAL, openTerminal } from "../support/terminal.ts";

const test = (title: string, fn: () => Promise<void>) => Deno.test(`terminal: ${title}`, { ignore: NO_TERMINAL }, fn);

test("the quick start, with Tab, and with only the permission to read and write", async () => {
  using project = scratchProject();
  await using terminal = await openTerminal(project.root, {}, ["--allow-read=.", "--allow-write=."]);
  await terminal.type("agent Greeter {}\r", "state: Created)\nsymbi>");
  const [id] = /[\da-f-]{36}/.exec(terminal.screen())!;
  await terminal.type("function greet(value: string) {\r", "   ...");
  await terminal.type("return upp\t", "return upper");
  await terminal.type("(value) }\r", "Function(greet)\nsymbi>");
  await terminal.type("behavior Welcome { steps { return greet(args) } }\r", "Function(Welcome)\nsymbi>");
  await terminal.type(":agent sta\t", ":agent start");
  await terminal.type(" Gr\t", ":agent start Greeter\n:agent start <id>");
  await terminal.type(`\r:agent execute ${id} Welcome hello\r`, '"HELLO"\nsymbi>');
  assert.equal(await terminal.leave(":quit\r"), 0);
});

test("a paste keeps its tabs and its else, and each result appears in its place", async () => {
  using project = scratchProject();
  await using terminal = await openTerminal(project.root);
  await terminal.type(
    'let a = "x\ty"\rif false {\r\t1\r}\relse { a }\r:version\r',
    /"x\\ty"\nsymbi> if false \{\n {3}\.\.\. +1\n {3}\.\.\. \}\n {3}\.\.\. else \{ a \}\n"x\\ty"\nsymbi> :version\nsymbi \d.*\nsymbi>$/,
  );
});

test("Ctrl-C stops a loop, a recursion or a wait, drops what was typed ahead, and keeps the session", async () => {
  using project = scratchProject();
  await using terminal = await openTerminal(project.root);
  await terminal.type("function fib(n) { n < 2 ? n : fib(n - 1) + fib(n - 2) }; let kept = 7\r", "7\nsymbi>");
  for (const endless of ["while true { try { while true {} } catch (e) { } }", "fib(90)", "sleep(1d)"]) {
    await terminal.type(`print("go"); ${endless}\rkept = 0\r`, "\ngo");
    await terminal.type(KEYS.ctrlC, /\ngo\nError: Cancelled\n(?:(?!go\n).*\n)*symbi>$/);
  }
  await terminal.type("f(1,\rhalf", "... half");
  await terminal.type(KEYS.ctrlC, "... half^C\nsymbi>");
  await terminal.type("kept\r", "symbi> kept\n7\nsymbi>");
});

test("history lasts, in a folder that keeps itself out of git", async () => {
  using project = scratchProject();
  await using first = await openTerminal(project.root);
  await first.type('"日本語" + 1\r', '"日本語1"\nsymbi>');
  assert.equal(await first.leave(KEYS.ctrlD), 0);
  await using second = await openTerminal(project.root);
  await second.type(`${KEYS.up}\r`, '"日本語1"\nsymbi>');
  assert.equal(project.read(".symbiont/.gitignore"), "*\n");
});

test("the history keeps no secret", async () => {
  using project = scratchProject({ ".env": "TOOLCLAD_SECRET_BANK=figs-and-pears" });
  await using terminal = await openTerminal(project.root);
  await terminal.type('len("figs-and-pears")\r', "14\nsymbi>");
  await terminal.type('webhook w {\r  secret "plums"\r}\r', /needs a path[^]*symbi>$/);
  await terminal.type("len(", "symbi> len(\nlen(value: string | list | map) -> integer");
  assert.match(project.read(".symbiont/history"), /^len\("\[secret\]"\)\nwebhook w \{\v +secret "\*{5}"\v\}\n$/);
});

test("a history that cannot be kept is a warning", async () => {
  using project = scratchProject({ "victim.txt": "" });
  Deno.mkdirSync(`${project.root}/.symbiont`);
  project.link(".symbiont/history", "../victim.txt");
  await using terminal = await openTerminal(project.root);
  await terminal.type("1 + 1\r", /Warning: Cannot keep the history[^]*\n2\nsymbi>$/);
  assert.equal(project.read("victim.txt"), "");
});

test("output has colour unless NO_COLOR is set, and long values are elided", async () => {
  using project = scratchProject();
  for (const [env, hasColour] of [[{}, true], [{ NO_COLOR: "1" }, false]] as const) {
    await using terminal = await openTerminal(project.root, env);
    await terminal.type("range(100000)\r", /99,\d{3} more\n\]\nsymbi>$/);
    await terminal.type('print("\\u{1b}[31m"); nothing\r', /\n\\u\{1b\}\[31m\nError: Undefined[^]*symbi>$/);
    assert.equal(/\[3\dm/.test(terminal.raw().replaceAll("}[31m", "")), hasColour);
  }
});

test("a background run reports above the line that is being typed", async () => {
  using project = scratchProject();
  await using terminal = await openTerminal(project.root);
  await terminal.type(
    'agent A { capabilities = [data_read] }; behavior B { steps { while !("go" in list_files()) { sleep(5ms) }; 5 } }\r:agent start A\r',
    '"A"\nsymbi>',
  );
  await terminal.type(":agent execute --background A B\r1 +", "symbi> 1 +");
  project.write("go", "");
  await terminal.type("", "[A] B finished: 5\nsymbi> 1 +");
  await terminal.type(" 2\r", "symbi> 1 + 2\n3\nsymbi>");
});

test("records are an aligned table, in which data cannot drive the terminal", async () => {
  const csv = `name,qty,note\n抹茶,2,"\x1b]0;owned\x07"\nTea,100,${"long ".repeat(40)}end\n" 7",,"a\nb"\n`;
  using project = scratchProject({ "t.csv": csv });
  await using terminal = await openTerminal(project.root);
  await terminal.type('read_csv("t.csv")\r', "(3 rows)\nsymbi>");
  assert.deepEqual(terminal.screen().split("\n").slice(2, -2), [
    "name   qty  note",
    `────  ────  ${"─".repeat(88)}`,
    "抹茶     2  \\u{1b}]0;owned\\u{7}",
    `Tea    100  ${"long ".repeat(17)}lo…`,
    '" 7"  null  a\\nb',
  ]);
  assert(!terminal.raw().includes("\x1b]0;"));
  await terminal.type(
    'range(30).map(n => from_entries(range(40).map(c => ["c" + c, n])))\r',
    /the first 20 shown; 18 more columns\)\nsymbi>$/,
  );
});

test("a tool that needs approval asks, and keys typed before the question do not answer it", async () => {
  const tool = manifest(
    "mark",
    'human_approval = true\n[args.name]\ntype = "string"\n[command]\ntemplate = "touch {name}"',
  );
  using project = scratchProject({ ...tool, ...PERMIT_ALL });
  await using terminal = await openTerminal(project.root);
  await terminal.type(
    'tool_call("mark", {name: "a"}).status\ry\r',
    'name: "a"\nIt runs: touch a\nIts risk is low\nAllow this call? [y/N]',
  );
  await terminal.type("\r", /"denied"[^]*Undefined variable "y"[^]*symbi>$/);
  await terminal.type('tool_call("mark", {name: "b"}).status\r', "[y/N]");
  await terminal.type(KEYS.ctrlC, /Cancelled[^]*symbi>$/);
  await terminal.type('tool_call("mark", {name: "c"}).status\r', "[y/N]");
  await terminal.type("y\r", '"success"\nsymbi>');
  assert.deepEqual(["a", "b", "c"].map((name) => existsSync(`${project.root}/${name}`)), [false, false, true]);
});

test("a wait for a model is shown, and Ctrl-C hangs up", async () => {
  await using provider = await mockProvider(never);
  using project = scratchProject(provider.files());
  await using terminal = await openTerminal(project.root);
  await terminal.type('llm_call("a")\r', /Waiting for mock \d+s$/);
  await until(() => provider.heard.length === 1);
  await terminal.type(KEYS.ctrlC, /\("a"\)\nError: Cancelled[^]*symbi>$/);
  await provider.heard[0].hungUp;
});

test("symbi run asks for each approval", async () => {
  const tool = manifest("t", 'human_approval = true\n[command]\ntemplate = "true"');
  using project = scratchProject({ ...tool, ...PERMIT_ALL, "a.symbi": 'map([1, 2], n => tool_call("t").status)' });
  await using terminal = await openTerminal(project.root, {}, undefined, ["run", "a.symbi"]);
  await terminal.type("", "[y/N]");
  await terminal.type("no\r", /no\n[^]*\[y\/N\]$/);
  await terminal.type("yes\r", '["denied","success"]');
});

test("Deno does not clear the line of the first prompt", async () => {
  using project = scratchProject();
  await using terminal = await openTerminal(project.root);
  await terminal.type("sleep(300ms)\r", "null\nsymbi>");
  assert(!terminal.raw().slice(terminal.raw().indexOf("symbi>")).includes("\x1b[0G\x1b[2K"));
});

test("values are spread to the width, and named", async () => {
  using project = scratchProject();
  await using terminal = await openTerminal(project.root);
  terminal.resize(30);
  await terminal.type("{a: range(12), b: {c: [[1]]}}\r", "}\nsymbi>");
  await terminal.type('"x\\ny"\r', '"""\nsymbi>');
  await terminal.type("_1.b\r", "{c: [[1]]}\nsymbi>");
  assert.equal(
    terminal.whole().slice(terminal.whole().indexOf("\n{")),
    "\n{\n  a: [\n    0, 1, 2, 3, 4, 5, 6, 7, 8,\n    9, 10, 11\n  ],\n  b: {c: [[1]]}\n}  # _1\n" +
      'symbi> "x\\ny"\n"""\nx\ny\n"""  # _2\nsymbi> _1.b\n{c: [[1]]}  # _3\nsymbi>',
  );
  assert.equal(terminal.styleOf("11"), "yellow");
});

test("the banner says what the project has, and :memory purge and :save ask first", async () => {
  const agent = "agent a(t: string) { capabilities = [memory_write]\nwith { memory_write(t) } }";
  using project = scratchProject({ "agents/a.symbi": agent, "b.symbi": "", ...PERMIT_ALL, ...ECHO });
  await using terminal = await openTerminal(project.root);
  assert.match(terminal.screen(), /\nFound 1 agent file, 1 tool and 1 policy file\. Begin with :load agents\n/);
  const folders = () => readdirSync(`${project.root}/data/agents`).filter((name) => !name.startsWith(".")).length;
  await terminal.type(':load agents\ra("pear")\r:memory purge a\r', /data\/agents\/.*\nDelete it\? \[y\/N\]$/);
  await terminal.type("\r", "Nothing was deleted\nsymbi>");
  assert.equal(folders(), 1);
  await terminal.type(":memory purge a\r", "[y/N]");
  await terminal.type("y\r", /Deleted data.*\nsymbi>$/);
  assert.equal(folders(), 0);
  await terminal.type(":save b\r", '"b.symbi" exists\nReplace it? [y/N]');
  await terminal.type("n\r", "Nothing was saved\nsymbi>");
  assert.equal(project.read("b.symbi"), "");
});

test("a chat shows each tool call, its decision and the cost, as text and without secrets", async () => {
  await using provider = await mockProvider((_, i) =>
    i > 0 ? `Answer ${i}\x1b]0;owned\x07` : {
      text: "Looking\x1b]0;owned\x07",
      calls: [["echo", { text: "hi" }], ["touch", { key: "figs-and-pears" }], ["echo", "{\x1b]0;owned\x07"]],
    }
  );
  using project = scratchProject({
    ...provider.files(),
    ...ECHO,
    ".env": "TOOLCLAD_SECRET_BANK=figs-and-pears",
    "policies/a.cedar": 'permit (principal, action == Action::"tool_call::echo", resource);',
  });
  await using terminal = await openTerminal(project.root);
  await terminal.type("agent Clerk {}\r:chat Clerk\r", "goes back\nClerk>");
  await terminal.type("it's (open\r", /Clerk> it's[^]*Clerk>$/);
  const lines = terminal.screen().split("Clerk> it's (open\n")[1].replace(/[\d.]+m?s$/gm, "<t>").split("\n");
  assert.deepEqual(lines.slice(0, 4), [
    "Looking\\u{1b}]0;owned\\u{7}",
    '✓ Clerk: echo(text: "hi")  allowed, <t>',
    '✗ Clerk: touch(key: "[secret]")  denied',
    "✗ Clerk: echo({\\u{1b}]0;owned\\u{7})  invalid",
  ]);
  assert(!terminal.raw().includes("\x1b]0;") && !terminal.raw().includes("figs-and-pears"));
});

test("a chat goes on from turn to turn, takes commands, and is left without ending the session", async () => {
  await using provider = await mockProvider(({ body }) => `Heard ${body.messages.length}\x1b[2J`);
  using project = scratchProject(provider.files());
  await using terminal = await openTerminal(project.root);
  await terminal.type("agent Clerk {}\r:record on r.jsonl\r:chat Clerk\r", "Clerk>");
  await terminal.type("hello\r", /hello\nHeard 2\\u\{1b\}\[2J\n1 model call, 10 tokens, [\d.]+m?s\nClerk>$/);
  await terminal.type(":) again\r:version\r", /Heard 4[^]*symbi \d.*\nClerk>$/);
  await terminal.type(":quit\r", "\nsymbi>");
  await terminal.type(":chat Clerk\r", "Clerk>");
  await terminal.type(KEYS.ctrlD, "\nsymbi>");
  assert.equal(await terminal.leave(KEYS.ctrlD), 0);
  assert.doesNotMatch(project.read(".symbiont/history"), /hello/);
  assert.equal(symbi(project.root, ["replay", "r.jsonl"]).status, 0);
});
