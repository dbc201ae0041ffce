import assert from "node:assert/strict";
import { showResult } from "../../lib/session/result.ts";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { mockProvider, PERMIT_ALL } from "../support/provider.ts";

/** A spawned agent answers with its own system prompt. */
const mirror = () => mockProvider(({ system }) => system!);

Deno.test("concurrent runs that spawn under one name each reach their own agent", async () => {
  await using provider = await mirror();
  await using repl = await scratchSession({ ...provider.files(), ...PERMIT_ALL });
  await repl.run('agent desk(notes) { with { spawn_agent("t", notes); sleep(5ms); return ask("t", "?") } }');
  assert.equal(await repl.run('parallel_map(["Ann", "Bo", "Cy"], n => desk(n))'), '["Ann", "Bo", "Cy"]');
  assert.equal(
    await repl.run('parallel_map(["x", "y"], n => { spawn_agent("u", n); sleep(5ms); ask("u", "?") })'),
    '["x", "y"]',
  );
  const inputs = ["Di", "Ed"].map((name) => repl.session.start(`desk("${name}")`, showResult).result);
  assert.deepEqual(await Promise.all(inputs), ['"Di"', '"Ed"']);
});

Deno.test("a handle keeps its agent, and a later run finds the latest by name", async () => {
  await using provider = await mirror();
  await using repl = await scratchSession({ ...provider.files(), ...PERMIT_ALL });
  await repl.run('let first = spawn_agent("t", "one")');
  await repl.run('let second = spawn_agent("t", "two")');
  assert.equal(
    await repl.run('[first, copy(first), second, "t"].map(to => ask(to, "?"))'),
    '["one", "one", "two", "two"]',
  );
});

Deno.test("of two overlapping inputs, both keep their declarations", async () => {
  await using repl = await scratchSession();
  const slow = repl.session.start("let a = 1; function f() { 10 }; sleep(20ms)", showResult);
  await repl.session.start("let b = 2; agent g() { with { return 20 } }", showResult).result;
  await slow.result;
  assert.equal(await repl.run("[a, b, f(), g()]"), "[1, 2, 10, 20]");
});

Deno.test("an agent sees top-level values as they were when it began", async () => {
  await using repl = await scratchSession();
  await repl.run("let rate = [1]; agent late() { with { sleep(20ms); return rate } }");
  assert.equal(await repl.run("parallel_map([1, 2], n => n == 1 ? late() : len(push(rate, 2)))[0]"), "[1]");
});

Deno.test("a name that two files of agents/ declare is the first's everywhere, and the clash is reported", () => {
  using project = scratchProject({
    "agents/a.symbi": 'function who() { "a" }',
    "agents/b.symbi": 'function who() { "b" }',
    "agents/main.symbi": "agent main() { with { return who() } }",
    "tests/t.symbi": 'test "who" { assert_eq(main(), "a") }',
  });
  const outcomes = [
    symbi(project.root, ["run", "main"]),
    symbi(project.root, ["test"]),
    symbi(project.root, [], ":load agents\nmain()\n"),
  ];
  assert.deepEqual(outcomes.map(({ status }) => status), [0, 0, 0]);
  for (const i of [0, 2]) assert.match(outcomes[i].stdout, /"a"\n$/);
  for (const { stderr } of outcomes) assert.match(stderr, /"who"[^]*agents\/a.symbi[^]*agents\/b.symbi/);
  assert.match(symbi(project.root, ["check", "agents"]).stdout, /"who" is also declared at agents\/a.symbi/);
});
