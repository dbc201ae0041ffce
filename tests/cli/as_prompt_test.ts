import assert from "node:assert/strict";
import { symbiBeside } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";

const reviewer = (rules = "allow: [read, analyze]") => ({
  "agents/r.symbi": `agent r(code: String, depth: int = 1) -> Report {
  policy p { ${rules} }
  webhook w { path "/w" secret "hunter2-hunter2" filter ["a"] }
  with { return find_flaws(code); }
}
write_file("ran", "")`,
});

Deno.test("--as-prompt gives the source to the model, executes nothing, and prints text", async () => {
  await using provider = await mockProvider(() => "Looks\nfine\x1b");
  using project = scratchProject({ ...provider.files(), ...reviewer() });
  const result = await symbiBeside(project.root, ["run", "r", "--as-prompt", "-i", "-"], "review this");
  assert.deepEqual(result, { status: 0, stdout: "Looks\nfine\\u{1b}\n", stderr: "" });
  const [{ system, user }] = provider.heard;
  assert(system!.includes("return find_flaws(code);") && !system!.includes("hunter2"));
  assert.equal(user, "review this");
  assert.throws(() => project.read("ran"));
});

Deno.test("an agent's rules hold under --as-prompt", async () => {
  await using provider = await mockProvider(({ body }) =>
    body.messages.length === 2 ? { calls: [["touch", {}]] } : "Done"
  );
  using project = scratchProject({
    ...provider.files(),
    ...PERMIT_ALL,
    ...manifest("touch", '[command]\ntemplate = "touch touched"'),
  });
  const run = (rules: string, input = "a") => {
    project.write("agents/r.symbi", reviewer(rules)["agents/r.symbi"]);
    return symbiBeside(project.root, ["run", "r", "--as-prompt", "-i", input]);
  };
  for (
    const [rules, input] of [["deny: model"], ["deny: any"], ['require: code != "a"'], [
      "require: depth < 5",
      '{"depth": 9}',
    ], ["require: len(code) > 0", '{"depth": 1}']]
  ) {
    const { status, stderr } = await run(rules, input);
    assert.deepEqual([status, provider.heard.length], [1, 0], rules);
    assert.match(stderr, /Policy violation/);
  }
  const { stdout, stderr } = await run("allow: read require: depth == 1");
  assert.equal(stdout, "Done\n");
  assert.match(stderr, /may not call the tool "touch": no allow/);
  assert.throws(() => project.read("touched"));
});

Deno.test("a prompt run is resumed with the input that it began with", async () => {
  await using provider = await mockProvider((_, i) => i === 0 ? { calls: [["pay", {}]] } : "Paid");
  const pay = manifest("pay", 'human_approval = true\n[command]\ntemplate = "true"');
  using project = scratchProject({
    ...provider.files(),
    ...PERMIT_ALL,
    ...pay,
    ...reviewer("allow: pay"),
    "in.txt": "first",
  });
  const symbi = (...args: string[]) => symbiBeside(project.root, args);
  assert.equal((await symbi("run", "r", "--as-prompt", "-i", "@in.txt")).status, 3);
  project.write("in.txt", "second");
  const [{ id, run }] = JSON.parse((await symbi("approvals", "--json")).stdout);
  await symbi("approvals", "approve", id);
  for (const _ of ["goes on", "has ended"]) assert.equal((await symbi("runs", "resume", run)).stdout, "Paid\n");
  assert.deepEqual(provider.heard.map(({ body }) => body.messages[1].content), ["first", "first"]);
});

Deno.test("input is JSON or text, and an unknown function points to --as-prompt", async () => {
  using project = scratchProject({
    "agents/e.symbi": "agent e(text: string, n = 1) { with { [text, n] } }",
    "agents/r.symbi": "agent r(code) { with { find_flaws(code) } }",
    "in.json": '{"text": "a", "n": 2}',
  });
  const run = (input: string, name = "e") => symbiBeside(project.root, ["run", name, "-i", input]);
  const given = {
    "two words": '["two words",1]',
    "42": '["42",1]',
    '"@a"': '["@a",1]',
    "@in.json": '["a",2]',
    "{a: 1}": '["{a: 1}",1]',
  };
  for (const [input, shown] of Object.entries(given)) assert.equal((await run(input)).stdout, `${shown}\n`);
  assert.match((await run('{"text": "a",}')).stderr, /JSON/);
  assert.match((await run("@absent")).stderr, /Cannot read "absent"/);
  assert.match((await run("x", "r")).stderr, /Unknown function "find_flaws"[^]*--as-prompt/);
});

Deno.test("a run has seen the labels of its input's file", async () => {
  using project = scratchProject({
    "symbiont.toml": '[labels]\nprivate = ["pay.txt"]',
    "policies/a.cedar":
      'forbid (principal, action == Action::"write", resource) when { context.seen.contains("private") };',
    "agents/a.symbi": 'agent a(text) { capabilities = ["data_write"] with { write_file("out.txt", text) } }',
    "pay.txt": "a",
    "open.txt": "a",
  });
  assert.match((await symbiBeside(project.root, ["run", "a", "-i", "@./pay.txt"])).stderr, /Policy violation/);
  assert.equal((await symbiBeside(project.root, ["run", "a", "-i", "@open.txt"])).status, 0);
});

const WISHFUL = `
agent a() { resources { memory: 1GB } with max_cpu = 1 { 1 } }
agent b() { policy p { require: { "clean input": true } deny: read or write } with { 2 } }`;

/** The configuration that a refusal asks for. */
function pasted({ message, hint }: { message: string; hint?: string }) {
  return { "symbiont.toml": `[governance]\n${/^unenforced = .*/m.exec(`${message}\n${hint}`)![0]}` };
}

Deno.test("the line that a refusal prints waives the file's safeguards, and no others", async () => {
  await using strict = await scratchSession();
  await using repl = await scratchSession(pasted(await strict.run(WISHFUL).catch((failure) => failure)));
  assert.equal(await repl.run(`${WISHFUL}\na() + b()`), "3");
  assert.deepEqual(repl.stderr, []);
  await assert.rejects(repl.run("agent c { resources { memory: 1GB cpu: 1 } }"), {
    message: 'Cannot register agent "c": resources.cpu cannot be enforced',
    hint: /unenforced = \["resources.memory", .*, "resources.cpu"\]$/,
  });
  await repl.run(":snapshot s");
  await repl.run(":restore s");
});

Deno.test("a rule about what does not exist can be waived, and a misspelt one cannot", async () => {
  const agent = (rules: string) => `agent a(n = 1) { policy p { ${rules} } with { memory_search("a") } }\na()`;
  await using strict = await scratchSession();
  for (const rules of ["deny: [modify_network, launch]", "require: authenticate(n)"]) {
    await using repl = await scratchSession(pasted(await strict.run(agent(rules)).catch((failure) => failure)));
    assert.equal(await repl.run(agent(rules)), "[]");
    await assert.rejects(repl.run(agent(`${rules} deny: something_else`)), /can match nothing/);
    await assert.rejects(repl.run(agent(`${rules} require: n > 1`)), /is not met/);
  }
  await using repl = await scratchSession({
    "symbiont.toml": '[governance]\nunenforced = ["deny.netwrk", "require.uper(n)"]',
  });
  await assert.rejects(repl.run(agent("deny: netwrk")), /Did you mean/);
  await assert.rejects(repl.run(agent("require: uper(n)")), /cannot be evaluated/);
});

Deno.test("a symbi.toml is reported, unless a configuration was named", async () => {
  using project = scratchProject({ "symbi.toml": "" });
  assert.match((await symbiBeside(project.root, [], "1")).stderr, /Warning: "symbi.toml" is not read/);
  assert.equal((await symbiBeside(project.root, ["--config", "symbi.toml"], "1")).stderr, "");
});
