import assert from "node:assert/strict";
import { Session } from "../../mod.ts";
import { symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { ECHO, journalsIn, mockProvider, never, PERMIT_ALL, PERMIT_MESSAGES } from "../support/provider.ts";

const TALLY = `metadata { version = "2.0.0" }
agent tally(rows: list, start: int = 0) -> int {
  with timeout = 1m { push(rows, start); return sum(rows); }
}`;

Deno.test("an agent is called by name, on copies, unless it is paused or stopped", async () => {
  await using repl = await scratchSession();
  await repl.run(TALLY);
  assert.equal(await repl.run("let rows = [1, 2]; [tally(rows), tally(start: 4, rows: rows), rows]"), "[3, 7, [1, 2]]");
  await assert.rejects(repl.run('tally("x")'), /Argument "rows" of tally\(\) must be list/);
  assert.match(await repl.run(":agent debug tally"), /Version: 2.0.0/);
  for (const step of ["start", "pause"]) await repl.run(`:agent ${step} tally`);
  await assert.rejects(repl.run("tally([])"), /Cannot call agent "tally": it is paused/);
  await repl.run(":snapshot s");
  await repl.run(":restore s");
  await repl.run(":agent resume tally");
  assert.equal(await repl.run("tally([5])"), "5");
});

Deno.test("one agent calling another is a message, and each acts as itself", async () => {
  await using repl = await scratchSession({ "note.txt": "hi" });
  await repl.run(`
    agent reader(path: string) { capabilities = ["data_read"] with { return read_file(path) } }
    agent asker(how: string) { with { return match how { "call" => reader("note.txt"), "ask" => ask(reader, "note.txt"), _ => read_file(how) } } }
    agent sly() { with { return reader([() => read_file("note.txt")]) } }
    agent down(n: int) { with { return n == 0 ? 0 : down(n - 1) } }`);
  for (const how of ["call", "ask"]) {
    await assert.rejects(
      repl.run(`asker("${how}")`),
      /^Error: Policy violation: agent "asker" may not message agent "reader"/,
    );
  }
  await assert.rejects(repl.run('ask("reader", "note.txt")'), /the operator may not message/);
  repl.write("policies/a.cedar", PERMIT_MESSAGES["policies/messages.cedar"]);
  assert.equal(
    await repl.run('[asker("call"), asker("ask"), delegate("reader", "note.txt"), down(50)]'),
    '["hi", "hi", "hi", 0]',
  );
  assert.deepEqual(journalsIn(repl.root).map(({ events }) => events.ToolDispatchStarted.call_id), [
    "reader",
    "reader",
    "reader",
  ]);
  await assert.rejects(repl.run('asker("note.txt")'), /Missing capability: data_read/);
  await assert.rejects(repl.run("sly()"), /A function cannot be passed to agent "reader"/);
  await assert.rejects(repl.run("down(-1)"), { code: "depth" });
});

Deno.test("an agent without a body reasons from its description", async () => {
  await using provider = await mockProvider(({ system, user }) => `${system} ${user}`);
  await using repl = await scratchSession(provider.files());
  await repl.run('metadata { description = "Sort." } agent sorter(a: int, b: int) {}');
  assert.equal(await repl.run("sorter(1, 2)"), '"Sort. {\\"a\\":1,\\"b\\":2}"');
  assert.equal(journalsIn(repl.root)[0].events.Started.execution_context.agent_name, "sorter");
});

Deno.test("a function that the file lacks is a tool, through the gate", async () => {
  await using repl = await scratchSession(ECHO);
  await repl.run('agent a() { with { return [echo("x"), echo(text: "y"), echo({text: "z"})].map("raw_output") } }');
  await assert.rejects(repl.run("a()"), /Policy violation: agent "a" may not call the tool "echo"/);
  repl.write("policies/a.cedar", PERMIT_ALL["policies/all.cedar"]);
  assert.equal(await repl.run("a()"), '["x", "y", "z"]');
  await assert.rejects(repl.run("echo()"), /echo\(\) failed: Argument "text" must be given/);
  await assert.rejects(repl.run("uper(1)"), { message: 'Unknown function "uper"', hint: /upper/ });
});

Deno.test("timeout is wall time, stops a loop and a wait, and cannot be caught", async () => {
  await using provider = await mockProvider(never);
  await using repl = await scratchSession(provider.files());
  for (const work of ["while true {}", "sleep(1h)", 'llm_call("a")']) {
    await repl.run(`agent a() { with timeout = "50ms" { try { ${work} } catch (e) { 0 } } }`);
    await assert.rejects(repl.run("a()"), { code: "timeout", message: 'Agent "a" exceeded its timeout of 50ms' });
  }
  await repl.run("behavior Spin { steps { while true {} } }");
  await repl.run(":agent start a");
  await assert.rejects(repl.run(":agent execute a Spin"), { code: "timeout" });
});

Deno.test("budget_tokens limits each run, inside the input's budget", async () => {
  await using provider = await mockProvider(() => ({ text: "x", tokens: 100 }));
  await using repl = await scratchSession(provider.files("[limits]\ntokens = 300"));
  await repl.run('agent a(calls: int) { with budget_tokens = 200 { for n in range(calls) { llm_call("p") } } }');
  await assert.rejects(repl.run("a(9)"), { message: /budget of 200/, hint: /budget_tokens of agent "a"/ });
  await assert.rejects(repl.run("a(2); a(2)"), /budget of 300/);
  assert.equal(provider.heard.length, 5);
});

const DEMANDING = `agent a() {
  constraints { max_cost 1 }
  policy p { require: { rate_limiting: "1/s", tls_verification: true } }
  with sandbox = "tier2", max_cpu_cores = 1.0, timeout = 5s { return 1 }
}`;
const LIST = 'constraints.max_cost, require: rate_limiting, sandbox = "tier2" and max_cpu_cores = 1.0';

Deno.test("what cannot be enforced fails registration with the full list, or is listed if that is allowed", async () => {
  using project = scratchProject({ "a.symbi": DEMANDING });
  assert(
    symbi(project.root, ["run", "a.symbi"]).stderr.startsWith(
      `Error: Cannot register agent "a": ${LIST} cannot be enforced`,
    ),
  );
  assert.deepEqual(symbi(project.root, ["run", "a.symbi", "--allow-unenforced"]), {
    status: 0,
    stdout: "1\n",
    stderr: `Warning: Not enforced for agent "a": ${LIST}\n`,
  });
  assert.deepEqual(
    [[], ["--allow-unenforced"]].map((more) => symbi(project.root, ["check", "a.symbi", ...more]).status),
    [1, 0],
  );

  await using lenient = await Session.open({ root: project.root, allowUnenforced: true, onOutput() {} });
  await lenient.evaluate(DEMANDING);
  await lenient.evaluate(":snapshot s");
  await using strict = await Session.open({ root: project.root });
  await assert.rejects(strict.evaluate(":restore s"), /cannot be enforced/);
});

Deno.test("schedules and channels are reported as not run", async () => {
  await using repl = await scratchSession();
  await repl.run('schedule nightly { cron: "0 0 1 * * *" } agent a { channel chat { platform: slack } }');
  assert.deepEqual(repl.stderr, [
    'Warning: The channel "chat" is not run by symbi',
    'Warning: The schedule "nightly" fires only under symbi serve',
  ]);
});

Deno.test("symbi run calls an agent of a file, or of agents/ by name", () => {
  using project = scratchProject({
    "agents/tally.symbi": TALLY,
    "two.symbi": `${TALLY}\nagent same(event: JSON) { with { return event } }`,
  });
  const run = (...args: string[]) => symbi(project.root, ["run", ...args]);
  assert.deepEqual(run("tally", "--input", '{"start": 1, "rows": [2]}'), { status: 0, stdout: "3\n", stderr: "" });
  assert.match(run("tally").stderr, /Missing argument "rows"/);
  assert.match(run("tally", "--input", '{"rows": [], "stat": 1}').stderr, /no argument named "stat"/);
  assert.match(run("two.symbi").stderr, /has 2 agents\nHint: Choose tally or same with --agent/);
  for (const input of ['{"a":1}', '{"event":{"a":1}}']) {
    assert.equal(run("two.symbi", "--agent", "same", "--input", input).stdout, '{"a":1}\n');
  }
});

Deno.test("a sandbox tier that is waived is named", () => {
  using project = scratchProject({ "symbiont.toml": '[sandbox]\ntier = "tier3"' });
  assert.match(symbi(project.root, ["--allow-unenforced"]).stderr, /Not enforced: the sandbox tier "tier3"/);
});

Deno.test(":agent debug shows all of a file's metadata", async () => {
  await using repl = await scratchSession();
  await repl.run('metadata { version = "2"\n tags = ["x", "y"] }\nagent a() {}');
  assert.match(await repl.run(":agent debug a"), /Version: 2[^]*Metadata tags: x, y/);
});

Deno.test("nothing gets round the boundary between agents: a thrown function, a later argument, or endless calls", async () => {
  await using repl = await scratchSession({
    ...PERMIT_ALL,
    "policies/no.cedar":
      'forbid (principal, action == Action::"message", resource) when { context.message like "*hush*" };',
  });
  await repl.run(`agent b(x, y) { with { throw {keys: () => 1} } }
    agent a(y) { policy p { audit: all }\n with { try { b("x", y: y) } catch (e) { return e.message } } }
    agent deep(n) { with { return n == 0 ? 0 : deep(n - 1) } }`);
  assert.match(await repl.run('a("hush")'), /forbidden by/);
  assert.match(JSON.stringify(journalsIn(repl.root)[0].events.Terminated), /PolicyDenial/);
  assert.match(await repl.run('a("y")'), /A function cannot be passed from agent/);
  assert.equal(await repl.run("deep(400)"), "0");
  await assert.rejects(repl.run("deep(-1)"), { code: "depth" });
});

Deno.test("a safeguard that is written where it would do nothing is refused", async () => {
  await using repl = await scratchSession();
  await assert.rejects(repl.run("agent a() { timeout = 1s; with { 1 } }"), { hint: "Write with timeout = 1s { ... }" });
  await assert.rejects(repl.run("agent a() { policy p { deny: read or write } }"), /read or write cannot be enforced/);
  repl.write("p.symbi", "policy p { deny: write }");
  const { stdout, stderr } = symbi(repl.root, ["check", "p.symbi"]);
  assert.match(stderr + stdout, /would govern nothing/);
});
