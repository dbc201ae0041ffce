import assert from "node:assert/strict";
import { withoutSecret } from "../../lib/session/commands/dispatch.ts";
import { symbiBeside } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { PERMIT_MESSAGES } from "../support/provider.ts";
import { stage } from "./stage.ts";

const AGENTS = {
  "agents/a.symbi": `
agent loud(t: string) { with { upper(t) } }
agent twice(t: string) { with { t + "-" + t } }
agent slow(t: string) { with { sleep(1h) } }
agent sore(t: string) { with { error("No") } }
agent times(t: string, n: integer = 2) { with { {t: t, n: n} } }
agent noter(t: string) { with { memory_write(t) } }
print("A script's own work")`,
};

Deno.test("agents are run, asked, chained, raced and set to debate, on text that is never code", async () => {
  await using it = await stage({ ...AGENTS, ...PERMIT_MESSAGES });
  const results = {
    "/run loud green pears": "GREEN PEARS",
    "/run times fig 3": '{t: "fig", n: 3}',
    '/run times {"t": "fig"}': '{t: "fig", n: 2}',
    '/ask loud ${1 + 1}") "': '${1 + 1}") "',
    '/ask times {"t": "a", "n": 5}': '{t: "a", n: 5}',
    "/chain loud,twice fig": "FIG-FIG",
    ":chain twice, loud fig, pear": "FIG, PEAR-FIG, PEAR",
    "/parallel loud,twice fig": "loud: FIG\ntwice: fig-fig",
    "/race slow,loud fig": "FIG",
    "/send loud fig": 'Sent to "loud"',
    "/run loud a\x1b[2J": String.raw`A\u{1b}[2J`,
  };
  for (const [line, shown] of Object.entries(results)) assert.equal(await it.type(line), shown, line);
  const debate = await it.type("/debate loud,loud figs");
  assert.equal(debate.match(/^loud: THE TOPIC OF A DEBATE: FIGS/gm)?.length, 4);
  await it.type("/run noter Ripe pears");
  assert.match(await it.type("/memory noter"), /Ripe pears/);
  assert.deepEqual([it.stderr, it.heard], [[], []]);

  await assert.rejects(it.type("/chain loud,sore,twice fig"), /No/);
  assert.deepEqual(it.stderr, ["loud: FIG"]);
  await assert.rejects(it.type("/chain loud,twise fig"), { hint: 'Did you mean "twice"?' });
  await assert.rejects(it.type("/chain loud, twice"), /Missing <text>/);
  await assert.rejects(it.type("/debate loud figs"), /at least two/);
});

Deno.test("a message needs a permit, and /run does not", async () => {
  await using it = await stage(AGENTS);
  for (const name of ["ask", "send", "chain", "parallel", "race"]) {
    await assert.rejects(it.type(`/${name} loud fig`), { code: "policy", hint: /\/run calls an agent without one/ });
  }
  assert.equal(await it.type("/run loud fig"), "FIG");
});

Deno.test("the agents are as their files are, and a broken file costs only its own", async () => {
  const says = (name: string, word: string) => `agent ${name}() { with { "${word}" } }`;
  await using it = await stage({
    "agents/a.symbi": "agent a() { with max_cpu = 1 { 1 } }",
    "agents/b.symbi": says("b", "one"),
  });
  assert.equal(await it.type("/run b"), "one");
  await assert.rejects(it.type("/run a"), { hint: /unenforced = \["with.max_cpu"\]/ });
  it.write("agents/b.symbi", says("b", "two"));
  assert.equal(await it.type("/run b"), "two");
  assert.equal(it.stderr.length, 1);
  await it.type("/clear");
  assert.equal(await it.type("/run b"), "two");
  it.write("agents/b.symbi", "agent b() { with { ");
  await assert.rejects(it.type("/run b"));
  it.write("agents/b.symbi", says("c", "three"));
  assert.doesNotMatch(await it.type("/agents"), / b /);
  Deno.removeSync(`${it.root}/agents/b.symbi`);
  await assert.rejects(it.type("/run c"), /not found/);
});

Deno.test("a conversation goes on until /new, and can be exported", async () => {
  await using it = await stage({}, ["One ``` \x1b", "Two", "Three"]);
  await it.type("/etc/hosts is a path");
  await it.type(":) and this a smile");
  assert.deepEqual(it.heard[1].body.messages.map(({ role }: { role: string }) => role), [
    "system",
    "user",
    "assistant",
    "user",
  ]);
  await it.type("/export talk.md");
  assert.equal(
    it.read("talk.md"),
    "> /etc/hosts is a path\n\n````text\nOne ``` \\u{1b}\n````\n\n> :) and this a smile\n\n```text\nTwo\n```\n",
  );
  await assert.rejects(it.type("/export talk.md"), /it exists/);
  await assert.rejects(it.type("/export policies/a.cedar"), /Policy violation/);
  await it.type("/new");
  await it.type("Again");
  assert.equal(it.heard[2].body.messages.length, 2);
  assert.match(await it.type("/cost"), /symbi_orchestrator +30 +unknown\nTotal +30/);
});

Deno.test("/model chooses for the calls that name none", async () => {
  await using it = await stage({}, ["Hello"], '[models.big]\nmodel = "huge"');
  assert.match(await it.type("/model"), /^The model is mock\nOthers: big$/);
  assert.match(await it.type("/model big"), /^The model is huge, from \[models.big\]$/);
  await it.type("Hi");
  await it.run('llm_call("a"); llm_call("a", {model: "own"})');
  await it.type("/model default");
  await it.type("Hi");
  assert.deepEqual(it.heard.map(({ body }) => body.model), ["huge", "huge", "own", "mock"]);
});

Deno.test("a recording of the shell replays, whenever the model was chosen", async () => {
  await using it = await stage(
    { "agents/a.symbi": "agent a(t: string) { with { llm_call(t) } }" },
    ["Hello"],
    '[models.big]\nmodel = "huge"',
  );
  for (
    const line of [
      "/model big",
      "/record on r.jsonl",
      "/run a x",
      "Hi",
      "/model other",
      "/model",
      "/run a y",
      "/record off",
    ]
  ) await it.type(line);
  const { status, stdout, stderr } = await symbiBeside(it.root, ["replay", "r.jsonl"]);
  assert.equal(status, 0, stdout + stderr);
});

Deno.test("help, errors and completion spell commands with a slash", async () => {
  await using it = await stage(AGENTS);
  const help = await it.type("/help");
  const names =
    "spawn policy tool behavior run ask send chain parallel race debate agents monitor audit memory tools " +
    "model cost new export snapshot dsl help quit";
  for (const name of names.split(" ")) assert.match(help, new RegExp(`^  /${name} `, "m"));
  assert(help.split("\n").every((line) => line.length <= 80));
  assert.match(await it.type("/spawn --help"), /\/spawn <description>/);
  await assert.rejects(it.type("/chian"), { message: 'Unknown command "/chian"', hint: 'Did you mean "/chain"?' });
  assert.deepEqual(it.shell.complete("/deb").candidates, ["/debate"]);
  assert.deepEqual(it.shell.complete("/chain loud,tw").candidates, ["loud,twice"]);
  assert.deepEqual(it.shell.complete("tell me ab").candidates, []);
  assert.doesNotMatch(withoutSecret("/webhook add /a github hunter2 loud"), /hunter2/);
  assert.deepEqual(it.heard, []);
});

Deno.test("on a pipe with no provider, what needs none works, and the rest says how to set one", async () => {
  using project = scratchProject({ ...AGENTS, "policies/shell/a.cedar": "" });
  const lines = [
    "/run loud a",
    "Hello",
    "/spawn x",
    "/model",
    "/dsl",
    "[1,",
    "2].len()",
    "/dsl",
    "/cost",
    "/quit",
    "/run loud b",
  ];
  const { status, stdout, stderr } = await symbiBeside(project.root, ["shell"], lines.join("\n"));
  assert.equal(status, 1);
  assert.match(stdout, /^A\n.*code.*\n2\n.*orchestrator\nNo tokens have been used\n$/);
  assert.equal(stderr.match(/set OPENAI_API_KEY/g)?.length, 3);
  assert.match(stderr, /policies\/shell\/a.cedar is not read/);
});
