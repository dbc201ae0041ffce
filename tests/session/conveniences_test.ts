/** `_`, `name?`, `:time`, `:reload`, `:save` and `:chat`, as every front end has them. */

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Session } from "../../mod.ts";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";
import { ECHO, type Json, mockProvider, PERMIT_ALL } from "../support/provider.ts";

type Repl = Pick<Awaited<ReturnType<typeof sessionIn>>, "run">;

const SECRET = {
  "symbiont.toml": '[secrets]\n"vault://key" = "THE_KEY"',
  ".env": "THE_KEY=figs-and-pears",
};

/** What the last input shows. */
async function after({ run }: Repl, ...inputs: string[]) {
  let shown = "";
  for (const input of inputs) shown = await run(input);
  return shown;
}

function assertReplays(root: string) {
  const { status, stdout, stderr } = symbi(root, ["replay", "r.jsonl"]);
  assert.equal(status, 0, stdout + stderr);
}

Deno.test("_ is the last value and _2 the second, and neither is a variable of the session", async () => {
  await using repl = await scratchSession();
  await assert.rejects(repl.run("_"), { message: 'Undefined variable "_"', hint: "No input has given a value yet" });
  await after(repl, "6 * 7", "let a = 1", "print(1)", ":version", "function f() { _ }", '"b"');
  await assert.rejects(repl.run("1 / 0"));
  assert.equal(await repl.run("[_1, _2, _, [1].map(n => n + _1), match 1 { _ => 0 }]"), '[42, "b", "b", [43], 0]');
  assert.equal(await repl.run(":defs"), "function f()\nlet a = 1");
  await assert.rejects(repl.run("f()"), { hint: /give it a name: let kept = _$/ });
  await assert.rejects(repl.run("_9"), { hint: "The inputs so far have given 3 values" });
  assert.equal(await after(repl, 'let _ = "mine"; let _1 = 0', "5", "[_, _1, _2]"), '["mine", 0, "b"]');
  assert.equal(await after(repl, ":clear", "8", "_1"), "8");
});

Deno.test("a list that is kept as _1 does not grow with its variable", async () => {
  await using repl = await scratchSession();
  assert.equal(await after(repl, "let xs = range(5000); xs += [1]", "xs += [2]", "xs += [3]; len(_1)"), "5001");
});

Deno.test("values are let go before they add up, and a huge one when a variable is set", async () => {
  await using repl = await scratchSession();
  const run = (input: string) => repl.session.evaluate(input, () => {});
  for (const input of ["range(600000)", "range(600000)", "range(2000000)", "let n = len(_)"]) await run(input);
  assert.equal(await repl.run("[n, len(_2)]"), "[2000000, 600000]");
  for (const name of ["_1", "_3"]) await assert.rejects(run(name), { hint: "That value was let go, to save memory" });
});

Deno.test("no secret comes back through _, name?, completion or :save", async () => {
  await using repl = await scratchSession(SECRET);
  assert.equal(await after(repl, "[vault://key]", "len(_[0])"), String("[secret]".length));
  await after(repl, "let key = vault://key; let n = 1");
  assert.equal(await repl.run("key?"), '# key is a string of 8 characters\n"[secret]"');
  assert.equal(repl.session.summarize("key")!.outline, '"[secret]"');
  assert.match(await repl.run(":save a"), /Left out the variable "key": it holds a secret/);
  assert.equal(repl.read("a.symbi"), "let n = 1\n");
  assert.equal(await after(repl, 'function f() { "figs-and-pears" }', "f?"), 'function f() { "[secret]" }');
  await assert.rejects(repl.run(":save b"), /Cannot save "f": it holds the text of a secret/);
  assert(!existsSync(`${repl.root}/b.symbi`));
});

Deno.test("the replies of an input that failed can be reached", async () => {
  await using provider = await mockProvider(({ user }) =>
    user === "cut" ? { text: "Half", finish: "length" } : `Re ${user}`
  );
  await using repl = await scratchSession(provider.files());
  await assert.rejects(repl.run('let n = parse_json(llm_call("a"))'), { hint: "The model's reply is kept in _reply" });
  assert.equal(await after(repl, "1", "_reply"), '"Re a"');
  await assert.rejects(repl.run('["b", "cut"].map(q => llm_call(q))'), { hint: /2 replies are kept in _replies$/ });
  assert.equal(await repl.run("_replies"), '["Re b", "Half"]');
});

Deno.test("a recording replays with values and replies from before it, and with :time, :reload and name?", async () => {
  await using provider = await mockProvider(({ user }) => `Re ${user}`);
  await using repl = await scratchSession({ ...provider.files(), "a.symbi": "function f() { 1 }" });
  await after(repl, ":load a.symbi", "{wait: 3s}", "x => x", 'llm_call("a")', ":record on r.jsonl");
  assert.equal(await after(repl, "_ + _reply", ":audit", "len?", ":time _1.wait", "[_4, _5]"), '["Re aRe a", 3s]');
  await assert.rejects(repl.run('llm_call("b") / 2'));
  await assert.rejects(repl.run("_99"));
  repl.write("a.symbi", "function f() { 2 }");
  await after(repl, "_reply", ":reload", "f()", ":reload");
  await after(repl, ":record off", "_2(1)");
  assertReplays(repl.root);
});

Deno.test("name? shows source, a value, a tool or help", async () => {
  await using repl = await scratchSession({ ...ECHO, "a.symbi": "\n# Gives one.\nfunction f() {\n  1\n}" });
  await after(repl, ":load a.symbi", "let row = {tags: [1, 2]}; enum Level { low }");
  assert.equal(await repl.run("f?"), "# a.symbi:3\n# Gives one.\nfunction f() {\n  1\n}");
  assert.equal(await repl.run("Level?"), "enum Level { low }");
  assert.equal(await repl.run("row.tags?"), "# row.tags is a list of 2 items\n[1, 2]");
  assert.match(await repl.run("echo?"), /^tool echo\(text: \w+\)\n {2}Does echo$/);
  assert.equal(await repl.run("http.get?"), await repl.run(":help http.get"));
  await assert.rejects(repl.run("uper?"), { message: 'There is no help on "uper"', hint: 'Did you mean "upper"?' });
});

Deno.test("the library and JSON-RPC have :time, and are told what needs a terminal", async () => {
  using project = scratchProject();
  await using session = await Session.open({ root: project.root });
  const { value, output } = await session.evaluate(":time let n = [1,\n2]");
  assert.deepEqual([value, (await session.evaluate("n")).value], [[1, 2], [1, 2]]);
  assert.match(output, /^\[1, 2\]\nTime: [\d.]+m?s$/);
  await session.evaluate("agent A {}");
  await assert.rejects(session.evaluate(":edit"), /:edit needs a terminal/);
  await assert.rejects(session.evaluate(":chat A"), /:chat without a message needs a terminal/);
  const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "evaluate", params: { input: ":time 1" } });
  const { result } = JSON.parse(symbi(project.root, ["repl", "--stdio"], `${request}\n`).stdout);
  assert.deepEqual([result.value, typeof result.milliseconds], ["1", "number"]);
});

Deno.test("the checker sees an input with what the session has", async () => {
  await using repl = await scratchSession({ ...ECHO, "m.symbi": "function g() { 1 }" });
  await after(
    repl,
    'import { g as h } from "m.symbi"',
    "enum L { low }; struct P { l: L }; function f(p: P) { p }",
    "let n = 1; let len = x => 1; 2",
  );
  const found = async (text: string) =>
    (await repl.session.review(text)).map(({ location }) => text.slice(location!.span.start, location!.span.end));
  for (
    const text of [
      "n = n + _ + h()",
      "len(1)",
      'echo("a")',
      "f(P {l: L.low})",
      "function f() { let u = 1 }; f()",
      "f(1 +",
      "[n]",
      "-n",
    ]
  ) {
    assert.deepEqual(await found(text), [], text);
  }
  assert.deepEqual(await found("[n, m, L.high, _7]"), ["m", "high", "_7"]);
  assert.equal((await found("f()")).length, 1);
});

Deno.test(":reload runs the files that changed, and forgets what they no longer declare", async () => {
  await using repl = await scratchSession({
    "agents/a.symbi": 'function f() { 1 }\nfunction old() { 0 }\ntest "t" { }',
    "agents/b.symbi": 'print("ran b")\nfunction f() { "b" }',
    "agents/c.symbi": "agent C {}",
  });
  await after(repl, ":load agents/", "let mine = 5");
  repl.stderr.length = 0;
  assert.equal(await repl.run(":reload"), "No file that was loaded or imported has changed");
  repl.write("agents/a.symbi", "function f() { 2 }");
  repl.write("agents/d.symbi", "function f() { 4 }\nfunction d( {");
  await assert.rejects(repl.run(":reload"), { code: "syntax" });
  assert.equal(await repl.run("f()"), "1");
  repl.write("agents/d.symbi", "function f() { 4 }\nfunction d() { }");
  Deno.removeSync(`${repl.root}/agents/c.symbi`);
  assert.equal(
    await repl.run(":reload"),
    'Reloaded "agents/a.symbi" and "agents/d.symbi"\n"agents/c.symbi" is gone\nNo longer declared: old, C',
  );
  assert.deepEqual([await repl.run("f()"), repl.stderr], ["2", []]);
  assert.equal(await repl.run(":defs"), "function f()\nfunction d()\nlet mine = 5");
  repl.write("agents/d.symbi", "");
  assert.match(await repl.run(":reload"), /No longer declared: d$/);
  assert.match(await repl.run(":reload"), /^No file/);
});

Deno.test(":reload follows imports, and tries again a file that failed", async () => {
  await using repl = await scratchSession({
    "m.symbi": 'import note from "n.txt"\nfunction g() { note + 1 }\nstruct S { a: string }',
    "n.txt": "a",
    "bad.symbi": "function h() { 3 }\n1 / 0",
  });
  await repl.run('import { g } from "m.symbi"');
  await assert.rejects(repl.run(":load ./bad.symbi"));
  repl.write("bad.symbi", "function h() { 3 }");
  repl.write("n.txt", "b");
  assert.equal(await after(repl, ":reload", '[g(), h(), S {a: ""}.a]'), '["b1", 3, ""]');
  repl.write("m.symbi", "function g() { 9 }");
  assert.equal(await after(repl, ":reload", "g()"), "9");
});

Deno.test(":reload closes a webhook that has gone from its file", async () => {
  await using repl = await scratchSession({
    "symbiont.toml": "[http]\nport = 0",
    "a.symbi": 'agent A {}\nwebhook w { path "/w", agent A, secret "plums-and-figs" }',
  });
  assert.match(await after(repl, ":load a.symbi", ":webhook list"), /\/w/);
  repl.write("a.symbi", "agent A {}");
  assert.doesNotMatch(await after(repl, ":reload", ":webhook list"), /\/w/);
});

Deno.test(":save writes a file that gives the same session, and each agent keeps its own rules", async () => {
  await using repl = await scratchSession({
    "lib/m.symbi": "function g() { 7 }\nenum Level { low }",
    "lib/note.txt": "hello",
    "a.symbi":
      'metadata { description = "Careful" }\npolicy quiet { deny: read_file }\nmemory notes { store markdown, path "data/n", retention 2d }\n' +
      "agent A(p: string) {\n  capabilities = [data_read]\n  with { read_file(p) } # why\n}",
  });
  await after(
    repl,
    ":load a.symbi",
    'import { g as seven } from "lib/m.symbi"\nimport note from "lib/note.txt"',
    "agent B(p: string) { capabilities = [data_read]\nwith { read_file(p) } }",
    '# Doubles.\nfunction twice(n) { n * 2 }\ntest "twice" { assert_eq(twice(1), 2) }',
    'let data: map = {"a b": [1.5, -2, 3s, null, "${x}\\n"], at: parse_time("2030-01-02"), f: twice, who: A, u: upper}',
    "let add = (a, b) => a + b; let loop = []; push(loop, loop); let held = (n => () => n)(1); let big = range(99999); 0",
  );
  assert.deepEqual((await repl.run(":save out/s")).split("\n"), [
    'Saved 8 definitions to "out/s.symbi"',
    'Left out the variable "loop": it is nested too deeply, or holds itself',
    'Left out the variable "held": it holds a lambda that captures variables',
    'Left out the variable "big": it is larger than 64KB, and :snapshot keeps such data',
  ]);
  await using fresh = await sessionIn(repl.root);
  await fresh.run(":load out/s.symbi");
  const probe =
    '[seven(), note, Level.low, add(1, 2), data["a b"], data.at, data.f(2), data.who == A, B("lib/note.txt")]';
  assert.equal(await fresh.run(probe), await repl.run(probe));
  await assert.rejects(fresh.run('A("lib/note.txt")'), /Policy violation/);
  assert.match(await fresh.run(":agent debug A"), /Description: Careful/);
  assert.match(await fresh.run("A?"), /path "data\/n", retention 2d/);
  assert.match(await fresh.run("twice?"), /# Doubles\./);
  assert.match(await fresh.run(":test"), /1 passed/);
});

Deno.test(":save replaces nothing unasked, and writes only source files of the project", async () => {
  await using repl = await scratchSession({ "a.symbi": "# mine", "m.symbi": "function g() {}" });
  await assert.rejects(repl.run(":save b"), /nothing to save/);
  await repl.run('import { g } from "m.symbi"');
  repl.link("link.symbi", "symbiont.toml");
  const refusals = {
    "a.symbi": /it exists/,
    "../x.symbi": /outside the project root/,
    "policies/a.cedar": /no .symbi or .dsl/,
    ".symbiont/x": /no script may touch/,
    "node_modules/x": /another program/,
    "--force link.symbi": /no .symbi/,
    "--force m.symbi": /the session imports it/,
  };
  for (const [name, refusal] of Object.entries(refusals)) await assert.rejects(repl.run(`:save ${name}`), refusal);
  assert.equal(repl.read("a.symbi"), "# mine");
  await repl.run(":save --force a.symbi");
  assert.equal(repl.read("a.symbi"), 'import { g } from "./m.symbi"\n');
});

Deno.test(":chat keeps messages, tool calls and answers, for any kind of agent", async () => {
  await using provider = await mockProvider(({ user }) =>
    user === "use it" ? { calls: [["echo", { text: "x" }]] } : "ok"
  );
  await using repl = await scratchSession({ ...provider.files(), ...ECHO, ...PERMIT_ALL });
  const sent = () =>
    provider.heard.at(-1)!.body.messages.filter(({ role }: Json) => role !== "system").map(({ role, content }: Json) =>
      role === "tool" ? "result" : content || "call"
    );
  await after(repl, "agent A {}", 'agent B(m: string) { with { upper(llm_call("Re " + m)) } }', ":record on r.jsonl");
  assert.equal(await after(repl, ":chat A use it", ":chat A two"), '"ok"');
  assert.deepEqual(sent(), ["use it", "call", "result", "ok", "two"]);
  await after(repl, ":chat B one", ":chat B two");
  assert.deepEqual(sent(), ["one", "OK", "Re two"]);
  await after(repl, 'B("alone")');
  assert.deepEqual(sent(), ["Re alone"]);
  await after(repl, ":chat --new A three");
  assert.deepEqual(sent(), ["three"]);
  await after(repl, 'spawn_agent("s", "Be brief")', ":chat s one", ":chat s two", ":record off");
  assert.deepEqual(sent(), ["one", "ok", "two"]);
  assertReplays(repl.root);
  await repl.run("agent mute() { with { 1 } }");
  await assert.rejects(repl.run(":chat mute hi"), /it takes no input/);
  await assert.rejects(after(repl, ":agent start A", ":agent stop A", ":chat A hi"), /Cannot call agent "A"/);
});

Deno.test("a recording from before _ and :reload replays with the errors that they were", async () => {
  await using repl = await scratchSession();
  await after(repl, ":record on r.jsonl", "1");
  for (const input of ["x", ":nothing"]) await assert.rejects(repl.run(input));
  await repl.run(":record off");
  const today = repl.read("r.jsonl");
  repl.write(
    "r.jsonl",
    today.replace('"results":0,', "").replace(/(?<=")x(?=\\?")/g, "_").replaceAll(":nothing", ":reload"),
  );
  assert.match(repl.read("r.jsonl"), /"command":"_"/);
  assertReplays(repl.root);
});
