import assert from "node:assert/strict";
import { until } from "../support/process.ts";
import { scratchSession } from "../support/project.ts";

async function started(source: string) {
  const repl = await scratchSession();
  await repl.run(`agent A {}\n${source}`);
  await repl.run(":agent start A");
  return repl;
}

const idIn = (text: string) => /[\da-f-]{36}/.exec(text)![0];

Deno.test("an agent is found by name, id or prefix, and keeps its id and state when declared again", async () => {
  await using repl = await started("");
  const id = idIn(await repl.run("A"));
  assert.equal(await repl.run('agent A { version: "2" }'), `Agent(id: ${id}, state: Running)`);
  for (const key of ["A", id, id.slice(0, 8), id.toUpperCase()]) {
    assert.match(await repl.run(`:agent debug ${key}`), /Version: 2/);
  }

  await repl.run(Array.from({ length: 17 }, (_, i) => `agent N${i} {}`).join("\n"));
  const initials = (await repl.run(":agents")).match(/^[\da-f]/gm)!;
  await assert.rejects(repl.run(`:agent stop ${initials.find((c, i) => initials.indexOf(c) < i)}`), /is ambiguous/);

  await repl.run(":agent destroy A");
  assert.notEqual(idIn(await repl.run("agent A {}")), id);
  await assert.rejects(repl.run(`:agent debug ${id}`), /not found/);
});

Deno.test("an agent's identity holds through nested calls, and declaring one does not confer it", async () => {
  await using repl = await started(`
    agent Trusted { capabilities = ["network"] }
    function needs() { require capability("network"); "ok" }
    behavior Nested { steps { [1].map(_ => { sleep(0); needs() }) } }`);
  await repl.run(":agent start Trusted");
  assert.equal(await repl.run(":agent execute Trusted Nested"), '["ok"]');
  for (const input of [":agent execute A Nested", "Nested()"]) {
    await assert.rejects(repl.run(input), { message: "Missing capability: network" });
  }
});

Deno.test("an agent changes only its own copies of top-level values", async () => {
  await using repl = await started(`
    let rows = [1]; let same = rows; let n = 0; let bump = () => n += 1
    behavior Change { steps { push(rows, 2); bump(); [same, n] } }`);
  for (let i = 0; i < 2; i++) assert.equal(await repl.run(":agent execute A Change"), "[[1, 2], 1]");
  assert.equal(await repl.run("[rows, n]"), "[[1], 0]");
});

Deno.test("an agent's own functions come before the session's", async () => {
  await using repl = await started(
    'agent A { function who() { "own" } behavior Ask { steps { who() } } }\nfunction who() { 0 }',
  );
  assert.deepEqual([await repl.run(":agent execute A Ask"), await repl.run("who()")], ['"own"', "0"]);
});

const INPUTS = [
  ["a: number, b: number", "5 -3.5", "[5, -3.5]"],
  ["a: number, b: number", '{"b": 1, "a": 2}', "[2, 1]"],
  ["a: duration, b: boolean = true", '{"a": "30s"}', "[30s, true]"],
  ["a: string, b: string", "007 the rest,  as typed", '["007", "the rest,  as typed"]'],
  ["a: string, b: string", '"two words" "x\\ny"', '["two words", "x\\ny"]'],
  ["a: list, b: map", '[1, "] x"] {k: 2s}', '[[1, "] x"], {k: 2s}]'],
  ["a, b", "12 upper(x)", '[12, "upper(x)"]'],
  ["a: datetime, b: string", "2030-01-02 don't # stop", `[2030-01-02T00:00:00Z, "don't # stop"]`],
  ["a: number, b: number", "1 1+1", /Input "b" must be number, but is "1\+1"/],
  ["a: integer, b: number", "1.5 2", /Argument "a" of B\(\) must be integer/],
  ["a: number, b: number", "1", /Missing argument "b"/],
  ["a: number, b: number", "1 2 3", /"3" is left over/],
  ["a: number, b: number", '{"a": 1, "c": 2}', /no argument named "c"/],
] as const;

Deno.test("declared inputs are bound from JSON or from words", async () => {
  await using repl = await started("");
  for (const [inputs, text, expected] of INPUTS) {
    await repl.run(`behavior B { input { ${inputs} } steps { [a, b] } }`);
    const outcome = repl.run(`:agent execute A B ${text}`);
    if (typeof expected === "string") assert.equal(await outcome, expected);
    else await assert.rejects(outcome, expected);
  }
  await repl.run("behavior Lone { input { row: map } steps { [row, args] } }");
  assert.equal(await repl.run(':agent execute A Lone {"x": 1}'), '[{x: 1}, "{\\"x\\": 1}"]');
});

Deno.test("pausing holds a computing behavior, resuming lets it go on, and stopping cancels it", async () => {
  await using repl = await started(`
    agent Witness {}
    function spin() { for i in range(100000) { } }
    behavior Count { steps { while true { try { spin(); print(args) } catch (e) { print("caught") } } } }`);
  const ticks = (word: string) => repl.stderr.filter((line) => line === word).length;
  await repl.run(":agent execute --background A Count tick");
  await until(() => ticks("tick") > 0);
  await repl.run(":agent pause A");
  const held = ticks("tick");
  // Runs take turns, so one that was not held would keep up with this.
  for (const input of [":agent start Witness", ":agent execute --background Witness Count tock"]) await repl.run(input);
  await until(() => ticks("tock") > 10);
  await repl.run(":agent stop Witness");
  assert.equal(ticks("tick"), held);
  assert.match(await repl.run(":monitor stats"), /Active Executions: 1/);

  await repl.run(":agent resume A");
  await until(() => ticks("tick") > held);
  await repl.run(":agent stop A");
  assert.deepEqual([ticks("caught"), repl.stderr.at(-1)], [0, "[A] Count ended. Cancelled: the agent was stopped"]);
  assert.match(await repl.run(":monitor stats"), /Failed: 2\n[^]*Active Executions: 0/);
});

Deno.test("a background run keeps the definitions that it began with, and reports its outcome", async () => {
  await using repl = await started(`
    agent A { capabilities = [data_read] }
    function word() { "old" }
    behavior Later { steps { while !("go" in list_files()) { sleep(1ms) }; word() } }`);
  for (const input of [":agent execute --background A Later", 'function word() { "new" }']) await repl.run(input);
  assert.deepEqual([await repl.run("word()"), repl.stderr], ['"new"', []]);
  repl.write("go", "");
  await until(() => repl.stderr.length > 0);
  assert.deepEqual(repl.stderr, ['[A] Later finished: "old"']);
  assert.match(await repl.run(":monitor traces"), /BackgroundResult .* Later: "old"$/m);
});

Deno.test("destroying an agent, or clearing the session, cancels a run that waits or is paused", async () => {
  for (
    const [command, reason] of [[":agent destroy A", "the agent was destroyed"], [":clear", "the session was cleared"]]
  ) {
    await using repl = await started("behavior Nap { steps { sleep(1y) } }");
    for (const input of [":agent execute --background A Nap", ":agent pause A", command]) await repl.run(input);
    assert.deepEqual(repl.stderr, [`[A] Nap ended. Cancelled: ${reason}`]);
  }
});
