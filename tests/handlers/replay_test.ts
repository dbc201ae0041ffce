import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Session } from "../../mod.ts";
import { CHECKOUT, symbi, symbiArguments, until } from "../support/process.ts";
import { type Files, scratchProject, scratchSession, sessionIn } from "../support/project.ts";
import { ECHO, type Heard, loopback, manifest, mockProvider, never, PERMIT_ALL, TOUCH } from "../support/provider.ts";

/** Deno itself would stop a replay that used the network, a process or a write. */
const replay = (root: string, file = "r.jsonl") => symbi(root, ["replay", file], "", ["--allow-read=."]);
const later = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function assertSame(root: string, inputs?: number) {
  const { status, stdout, stderr } = replay(root);
  assert.match(stdout + stderr, new RegExp(`^No difference: ${inputs ?? "\\d+"} inputs? replayed[^\\n]*\\n$`));
  assert.equal(status, 0);
}

async function reply({ system, user, body }: Heard, index: number) {
  if (system === "stuck" || user === "hang") return await never();
  if (system === "looping") return body.messages.length === 2 ? { calls: [["echo", { text: user }]] as never } : "done";
  // The later a request comes, the sooner it is answered.
  if (user === "same") await later(200 - 20 * (index % 8));
  return user === "busy" && index % 2 === 0 ? new Response("", { status: 429 }) : `${user} ${index}`;
}

/** A project that holds the recording of some inputs. Its provider has gone, and so has all word of it. */
async function recorded(inputs: string[], files: Files = {}, config = "") {
  await using provider = await mockProvider(reply);
  const project = scratchProject({ ...provider.files(config), ...PERMIT_ALL, ...ECHO, ...files });
  await using repl = await sessionIn(project.root);
  const outputs: string[] = [];
  for (const input of inputs.includes(":record on r.jsonl") ? inputs : [":record on r.jsonl", ...inputs]) {
    outputs.push(await repl.run(input).catch(({ message }) => `Error: ${message}`));
  }
  project.write("symbiont.toml", config);
  return { ...project, outputs };
}

Deno.test("a loop, a race and a read replay with the provider and the file gone, until a forbid is added", async () => {
  using project = await recorded([
    'read_file("in.txt")',
    'spawn_agent("slow", "stuck"); spawn_agent("quick", "q")',
    'race([{agent: "slow", message: "go"}, {agent: "quick", message: "go"}])',
    'reason("looping", "hello")',
  ], { "in.txt": "kept" });
  assert.match(project.outputs.join(), /"kept".*"go \d".*response: "done"/);
  Deno.removeSync(join(project.root, "in.txt"));
  assertSame(project.root, 4);

  project.write("policies/no.cedar", 'forbid (principal, action == Action::"tool_call::echo", resource);');
  const { status, stdout } = replay(project.root);
  assert.equal(status, 1);
  assert.match(stdout, /^Input 4 differs: reason\("looping", "hello"\)\n[^]*forbidden by policies\/no.cedar:1/);
});

Deno.test("concurrent work comes out as it did, whatever finished first", async () => {
  using project = await recorded([
    'let order = []; parallel_map(range(8), i => { let r = llm_call("same"); while i == 0 && len(order) < 3 { sleep(5ms) }; push(order, i); print(r); [r, random()] }, limit: 5)',
    "order",
    'for n in ["a", "b", "c"] { spawn_agent(n, "s") }',
    'range(8).map(_ => race(["a", "b", "c"].map(n => ({agent: n, message: "now"}))))',
    'parallel(["a", "b", "c"].map(n => ({agent: n, message: "same"})))',
    "agent sleeper(t: duration) { with { sleep(t); return t } }\nagent thinker(q: string) {}",
    'race([{agent: "thinker", message: "hang"}, {agent: "a", message: "x"}])',
    'parallel_map([1, 2], n => n == 1 ? llm_call("hang") : llm_call("x") / 2)',
  ]);
  assert.notEqual(project.outputs[2], "[0, 1, 2, 3, 4, 5, 6, 7]");
  assertSame(project.root, 8);
});

Deno.test("time-outs, retries, errors, clocks, ids, memory, HTTP and writes are all answered from the recording", async () => {
  await using server = await loopback(() => Response.json(Math.random()));
  using project = await recorded(
    [
      'llm_call("busy")',
      "agent hasty(q: string) { with timeout = 500ms { return llm_call(q) } }",
      'hasty("hang")',
      'spawn_agent("s", "stuck"); try { delegate({agent: "s", message: "x", timeout: 50ms}) } catch (e) { e }',
      "[now(), random(), random_int(1, 1000000), generate_id(), write_results([1]), list_files()]",
      'try { read_file("absent") } catch (e) { e }',
      'memory_write("a pear"); memory_search("pear")',
      `http.get("${server.url}").body`,
      'tool_call("touch")',
      ":agent debug hasty",
      ":monitor traces",
      ":memory purge <prompt>",
    ],
    TOUCH,
    `[network]\nallow = ["${server.host}"]`,
  );
  assert.match(project.outputs.join(), /exceeded its timeout.*did not answer within 50ms/);
  for (const name of ["results", "ran", ".symbiont", "data"]) {
    Deno.removeSync(join(project.root, name), { recursive: true });
  }
  const before = readdirSync(project.root);
  assert.equal(
    symbi(project.root, ["replay", "r.jsonl"]).stdout,
    "No difference: 10 inputs replayed, and 2 not compared\n",
  );
  assert.deepEqual(readdirSync(project.root), before);
});

Deno.test("the starting state, snapshots, messages and background runs are replayed", async () => {
  using project = await recorded([
    'let n = [1]; agent A { capabilities = [data_write] }\nbehavior Poll { steps { while true { write_file("polled", llm_call("poll")); sleep(5ms) } } }',
    ":agent start A",
    ":record on r.jsonl",
    ":agent execute --background A Poll",
    'spawn_agent("s", "s"); send_to("s", "same"); push(n, 2); while !("polled" in list_files()) { sleep(5ms) }',
    ":agent stop A",
    ":snapshot kept",
    ":clear",
    ":restore kept",
    "[n, A]",
  ]);
  Deno.removeSync(join(project.root, ".symbiont"), { recursive: true });
  assertSame(project.root, 6);
});

Deno.test("an edited agent shows as a diff, and a new request as one that was not recorded", async () => {
  const agent = (prompt: string, more = "") => `agent a() { with { let r = llm_call("${prompt}"); ${more} return r } }`;
  using project = await recorded([":load a.symbi", "a()"], { "a.symbi": agent("one\\ntwo") });
  const after = (source: string) => {
    project.write("a.symbi", source);
    const { status, stdout } = replay(project.root);
    return `${status} ${stdout}`;
  };
  assert.match(after(`agent helper() {}\n\n${agent("one\\ntwo")}`), /^0 No difference/);
  assert.match(
    after(agent("one\\ntwo", "r = upper(r);")),
    /^1 Input 2 differs: a\(\)\n[^]*- "one\\ntwo 0"\n\+ "ONE\\nTWO 0"/,
  );
  assert.match(after(agent("one\\ntwo", 'print("new");')), /^1 [^]*\n\+ new\n/);
  assert.match(after(agent("one\\nthree")), /^1 [^]*not recorded: model[^]*- two"\n\+ three"/);
  assert.match(after(agent("one\\ntwo", 'try { echo("x") } catch (e) {};')), /^1 [^]*not recorded: tool "echo"/);
  assert.match(
    after(agent("one\\ntwo", 'spawn_agent("s", "s"); send_to("s", "x");')),
    /^1 [^]*not recorded: model "x"/,
  );
});

Deno.test("an effect that is left out is a difference if it was denied, and is otherwise pointed out", async () => {
  const agent = (body: string) => `agent a(x) { with { ${body}; return 1 } }`;
  using project = await recorded([":load a.symbi", 'send_to("a", 1)', "sleep(1ms)"], {
    "a.symbi": agent('tool_call("echo", {text: "a"})'),
  });
  project.write("policies/no.cedar", 'forbid (principal, action == Action::"tool_call::echo", resource);');
  const denied = replay(project.root);
  assert.match(
    `${denied.status} ${denied.stdout}`,
    /^1 Input 2 differs[^]*forbidden by[^]*not done now:\n {2}tool "echo"/,
  );
  project.write("a.symbi", agent("0"));
  const { status, stderr } = replay(project.root);
  assert.deepEqual([status, stderr], [0, 'Recorded, and not done now:\n  tool "echo"\n']);
});

Deno.test("a denial in the first input is not blamed for an effect of the tenth", async () => {
  using project = await recorded(['read_file("../out.txt")', ...Array(8).fill("1"), 'read_file("in.txt")'], {
    "in.txt": "kept",
  });
  assert.match(project.outputs[1], /^Error: .*outside/);
  assertSame(project.root, 10);
});

Deno.test("another model, or another command for a tool, is another request", async () => {
  using project = await recorded(['llm_call("x")', 'echo("a")']);
  project.write("tools/echo.clad.toml", project.read("tools/echo.clad.toml").replace("%s", "%b"));
  assert.match(replay(project.root).stdout, /^Input 2 differs[^]*- +"%s",\n\+ +"%b",/);
  project.write("symbiont.toml", '[provider]\nmodel = "other"');
  assert.match(replay(project.root).stdout, /^Input 1 differs[^]*\+ +"model": "other"/);
});

Deno.test("an input that an agent's timeout ended is compared, up to where it was stopped", async () => {
  const agent = (first: string) =>
    `agent w() { with timeout = 50ms { print("${first}"); while true { print(now()) } } }`;
  using project = await recorded([":load a.symbi", "w()", "1"], { "a.symbi": agent("old") });
  assertSame(project.root, 3);
  project.write("a.symbi", agent("new"));
  assert.match(replay(project.root).stdout, /^Input 2 differs[^]*- old\n\+ new/);
});

Deno.test("a secret that a tool echoes is no difference to code that computes with it", async () => {
  using project = await recorded(
    ['let got = echo("key " + $KEY).raw_output; [len(got), got == "key " + $KEY, sha256($KEY)]'],
    { ".env": "SYMBI_TEST_KEY=hunter2hunter2" },
    '[secrets]\nKEY = "SYMBI_TEST_KEY"',
  );
  assert.doesNotMatch(project.read("r.jsonl"), /hunter2/);
  assertSame(project.root, 1);
});

Deno.test("secrets are masked, need not be set for a replay, and a project may move", async () => {
  await using server = await loopback(() => new Response());
  const show = manifest("show", '[args.file]\ntype = "path"\n[command]\ntemplate = "cat {file}"');
  using project = await recorded(
    [
      'print($KEY); [llm_call("key " + $KEY), tool_call("show", {file: "copy"})]',
      `http.get("${server.url}", {headers: {Authorization: "typed" + "-key"}}).ok`,
      ":webhook add /a a typed-key nobody",
      ":webhook ad /a a typed-key",
    ],
    { ...show, ".env": "SYMBI_TEST_KEY=hunter2hunter2", "copy": "hunter2hunter2" },
    `[secrets]\nKEY = "SYMBI_TEST_KEY"\n[network]\nallow = ["${server.host}"]`,
  );
  assert.doesNotMatch(project.read("r.jsonl"), /hunter2|typed-key/);
  const moved = join(project.outside, "moved");
  cpSync(project.root, moved, { recursive: true, filter: (path) => !path.endsWith(".env") });
  assertSame(moved, 2);
});

Deno.test("approvals, interruptions and a host's functions are replayed", async () => {
  using project = scratchProject({
    ...PERMIT_ALL,
    ...manifest("risky", 'human_approval = true\n[command]\ntemplate = "true"'),
  });
  {
    await using repl = await sessionIn(project.root);
    const user = { progress() {}, waiting: () => new DisposableStack(), confirm: () => Promise.resolve(true) };
    await repl.run(":record on r.jsonl");
    assert.equal(await repl.run('tool_call("risky").status', { user }), '"success"');
    for (const endless of ["while true {}", "sleep(1h)"]) {
      await assert.rejects(repl.run(endless, { signal: AbortSignal.timeout(50), cooperative: true }), /Cancelled/);
    }
    assert.equal(await repl.run('tool_call("risky").status'), '"denied"');
  }
  assertSame(project.root, 4);
  {
    await using session = await Session.open({ root: project.root, functions: { "crm.roll": () => [Math.random()] } });
    for (const input of [":record on host.jsonl", "crm.roll(1)"]) await session.evaluate(input);
  }
  assert.equal(replay(project.root, "host.jsonl").status, 0);
});

Deno.test("a crash loses nothing earlier", async () => {
  await using provider = await mockProvider(reply);
  using project = scratchProject(provider.files());
  const child = spawn(Deno.execPath(), symbiArguments([]), { cwd: project.root });
  child.stdin.end(':record on r.jsonl\nllm_call("a")\nllm_call("hang")\n');
  await until(() => provider.heard.length === 2);
  child.kill("SIGKILL");
  await once(child, "close");
  project.write("r.jsonl", `${project.read("r.jsonl")}{"timestamp":"20`);
  const { status, stdout, stderr } = replay(project.root);
  assert.deepEqual([status, stdout], [0, "No difference: 1 input replayed\n"]);
  assert.match(stderr, /ends within input 2/);
});

Deno.test(":record writes the reference's lines, and overwrites nothing", async () => {
  await using repl = await scratchSession({ "old.jsonl": "mine" });
  await assert.rejects(repl.run(":record on old.jsonl"), /it exists/);
  await assert.rejects(repl.run(":record on ../r.jsonl"), /outside the project/);
  await assert.rejects(repl.run(":record off"), /Nothing is being recorded/);
  await repl.run(":record on new/r.jsonl");
  await assert.rejects(repl.run(":record on other.jsonl"), /Already recording/);
  await repl.run("1 + 1");
  assert.equal(await repl.run(":record off"), 'Recorded 1 input to "new/r.jsonl"');
  await repl.run("3");
  const [header, ...lines] = repl.read("new/r.jsonl").trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual([header.format, header.version, repl.read("old.jsonl")], ["symbi-recording", 2, "mine"]);
  assert.deepEqual(lines.map(({ timestamp, ...rest }) => Date.parse(timestamp) && rest), [
    { command: "1 + 1", task: "1", work: 0 },
    { output: "2", task: "1" },
    { end: true, work: 1 },
  ]);
});

Deno.test("a file that cannot be replayed gets the cause, and one that an editor has saved is read", async () => {
  using project = await recorded(["random()"]);
  const text = project.read("r.jsonl");
  const cases: [string, RegExp][] = [
    ["", /it is not a recording/],
    ['{"timestamp":"","command":"1"}\n', /it has no header/],
    [text.replace('"version":2', '"version":3'), /format version 3[^]*Upgrade/],
    [text.replace(/"value":[^}]*/, '"value":"x"'), /line 3 is damaged: its value is not valid/],
    [text.replace('"command"', "command"), /line 2 is damaged/],
    [`${text.split("\n")[0]}\n`, /no input to compare/],
    [`\uFEFF\r\n${text.replaceAll("\n", "\r\n\r\n").trimEnd()}`, /^No difference: 1 input/],
  ];
  for (const [edited, expected] of cases) {
    project.write("r.jsonl", edited);
    const { stdout, stderr } = replay(project.root);
    assert.match(stdout + stderr, expected);
  }
});

Deno.test("a recording of format version 1 replays", () => {
  assertSame(`${CHECKOUT}tests/fixtures/recording-v1`);
});

Deno.test("a file that was loaded before the recording is replayed as it is today", async () => {
  const original = `let rate = 2; let twice = rate * 2; let seen = []; let note = read_file("in.txt")
    function f() { [twice, g(), seen, mine()] }\nfunction g() { 1 }\nfunction mine() { 0 }\nprint("loaded")`;
  using project = await recorded(
    [":load a.symbi", "push(seen, 7)", "function mine() { 5 }", ":record on r.jsonl", "f()"],
    { "a.symbi": original, "in.txt": "" },
  );
  const after = (old: string, edited: string) => {
    project.write("a.symbi", original.replace(old, edited));
    const { status, stdout, stderr } = replay(project.root);
    return `${status} ${stdout}${stderr}`;
  };
  assert.match(after("function g() {", "# Says one\nfunction  g( ) {"), /^0 No difference: 1 input replayed\n$/);
  assert.match(after("{ 0 }", "{ 9 }"), /^0 No difference/);
  assert.match(after("{ 1 }", "{ 3 }"), /^1 Input 1 differs[^]*\+ \[4, 3, \[7\], 5\]/);
  assert.match(after("rate = 2", "rate = 5"), /^1 Input 1 differs[^]*\+ \[10, 1, \[7\], 5\]/);
  assert.match(after("function g() { 1 }", ""), /^1 Input 1 differs[^]*Unknown function "g"/);
  assert.match(after("in.txt", "other.txt"), /^1 .*needs an effect for its value/);
  assert.match(after('print("loaded")', "push(seen, 1)"), /^1 .*a statement of "a.symbi" has changed/);
  Deno.removeSync(join(project.root, "a.symbi"));
  assert.match(replay(project.root).stderr, /Cannot replay.*"a.symbi"/);
});
