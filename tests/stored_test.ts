/** What earlier releases stored must open, whole. They wrote the fixtures, so those are never edited. */

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { cpSync, existsSync, renameSync } from "node:fs";
import { Version1 } from "../lib/bridge/handlers/version1.ts";
import { CHECKOUT, symbi, until } from "./support/process.ts";
import { scratchProject, sessionIn } from "./support/project.ts";
import { post, serverIn } from "./support/webhooks.ts";

const PUBLIC_KEY = "21c89138b57a3c3cedbd33b47998f8212d1e4766b32c7f30b9e747b50569c6bb";

function storedProject(release = "8b4cc51") {
  const project = scratchProject();
  cpSync(`${CHECKOUT}tests/fixtures/${release}`, project.root, { recursive: true });
  renameSync(`${project.root}/state`, `${project.root}/.symbiont`);
  return project;
}

Deno.test("snapshot 1", async () => {
  using project = storedProject();
  await using repl = await sessionIn(project.root);
  await repl.run(":restore shop.json");
  assert.equal(
    await repl.run('push(items, "kiwi"); [next(), basket]'),
    '[2, {items: ["fig", "kiwi"], wait: 30s, at: 2030-05-06T00:00:00Z, price: 2.0, big: 9007199254740993}]',
  );
  assert.match(await repl.run("Clerk"), /state: Running/);
  await assert.rejects(repl.run('ask(guide, "hi")'), /may not message|provider|key/i);
});

Deno.test("recording 1, with races, time-outs, background runs and interruptions", () => {
  using project = storedProject();
  assert.deepEqual(symbi(project.root, ["replay", "session.jsonl"], "", ["--allow-read=."]), {
    status: 0,
    stdout: "No difference: 16 inputs replayed, and 2 not compared\n",
    stderr: "",
  });
});

Deno.test("recording 1, with results and errors of models that have since gained fields", () => {
  using project = storedProject();
  const { stdout } = symbi(project.root, ["replay", "models.jsonl"], "", ["--allow-read=."]);
  assert.equal(stdout, "No difference: 7 inputs replayed, and 1 not compared\n");
});

Deno.test("recording 1 replays a prompt that held a secret, also when the secret is set", () => {
  using project = storedProject();
  project.write(".env", "SYMBI_TEST_KEY=figs-and-pears");
  assert.match(symbi(project.root, ["replay", "session.jsonl"]).stdout, /^No difference/);
});

Deno.test("recording 1, with denials that would now ask for approval", () => {
  const { stdout } = symbi(`${CHECKOUT}tests/fixtures/8b4cc51-approval`, ["replay", "denied.jsonl"]);
  assert.equal(stdout, "No difference: 4 inputs replayed\n");
});

Deno.test("recording 1 runs today's text of a file that it had loaded", () => {
  using project = storedProject();
  project.write("agents/shop.symbi", project.read("agents/shop.symbi").replace("search(note)", 'search("fig")'));
  assert.match(symbi(project.root, ["replay", "session.jsonl"]).stdout, /^Input 10 differs: .*keeper/);
});

Deno.test("source in snapshot 1 and recording 1 means what it did, where the language has changed", async () => {
  using project = storedProject();
  const recorded = project.read("habits.jsonl").split("\n").find((line) => line.includes('"output"'))!;
  await using repl = await sessionIn(project.root);
  for (const command of [":restore habits.json", ":snapshot today.json", ":restore today.json"]) {
    await repl.run(command);
    assert.equal(await repl.run("all_of_them()"), JSON.parse(recorded).output);
  }
  assert.equal(symbi(project.root, ["replay", "habits.jsonl"]).stdout, "No difference: 6 inputs replayed\n");
});

Deno.test("journal 2", () => {
  using project = storedProject();
  const audit = (command: string) => symbi(project.root, ["audit", command, "--public-key", PUBLIC_KEY]);
  assert.deepEqual([audit("verify").status, audit("verify").stdout.match(/\d+ journals/)?.[0]], [0, "2 journals"]);
  assert.match(audit("list").stdout, /tool_call +Completed[^]*llm_call +Completed/);
});

Deno.test("memory 1, and the list of seen webhooks", async () => {
  using project = storedProject();
  await using repl = await sessionIn(project.root);
  await repl.run(":load agents/shop.symbi");
  assert.match(await repl.run('keeper("pear")'), /a ripe pear/);

  const url = (await repl.run(":webhook add /hook keeper key")).replace("Listening at ", "");
  const deliver = async (body: string) => {
    const headers = { "X-Signature": createHmac("sha256", "key").update(body).digest("hex") };
    return (await (await fetch(url, { method: "POST", body, headers })).json()).status;
  };
  assert.deepEqual([await deliver('"a green fig"'), await deliver('"a red fig"')], ["repeated", "accepted"]);
  await until(async () => (await repl.run(":memory inspect keeper")).includes("a red fig"));
});

Deno.test("a recorded request still matches, though the comments on its type are now in the schema", () => {
  const comparable = (schema: object) => {
    const system = {
      role: "system",
      content: `Answer with nothing but JSON that meets this schema: ${JSON.stringify(schema)}`,
    };
    return new Version1().comparable("model", { conversation: [system, { role: "user", content: "q" }] });
  };
  const then = comparable({ properties: { description: { type: "string" } } });
  assert.deepEqual(
    comparable({ properties: { description: { type: "string", description: 'A "b"' } }, description: "c" }),
    then,
  );
  assert.notDeepEqual(comparable({ properties: {} }), then);
});

Deno.test("a server takes over the list of seen webhooks, and knows each provider's deliveries in it", async () => {
  using project = storedProject();
  cpSync(`${CHECKOUT}tests/fixtures/8b4cc51-served`, project.root, { recursive: true });
  // That release could be killed in the middle of a line.
  project.write(".symbiont/webhooks/seen", `0a1b${project.read("seen")}0a1b`);
  for (let starts = 0; starts < 2; starts++) {
    await using server = await serverIn(project.root);
    assert(!existsSync(`${project.root}/.symbiont/webhooks/seen`));
    const send = (provider: string, body: string) =>
      post(new URL(provider, server.url).href, body, { secret: "key", headers: { "X-GitHub-Delivery": "a" } });
    assert.equal(await send("github", '{"ref":"main"}'), "200 repeated");
    assert.equal(await send("stripe", '{"id":"evt_1"}'), "200 repeated");
    assert.equal(await send("stripe", `{"id":"evt_${2 + starts}"}`), "202 accepted");
  }
});

Deno.test("the runs of d33bee0 resume and export, and policy diff says what it lacks", () => {
  using project = storedProject("d33bee0");
  Deno.chmodSync(`${project.root}/.symbiont`, 0o700);
  const run = (...args: string[]) => symbi(project.root, args);
  const replayed = (id: string, file: string) => (run("runs", "export", id, file), run("replay", file).stdout);
  const [parked, completed] = JSON.parse(run("runs", "--json").stdout).map(({ id }: { id: string }) => id);
  assert.match(replayed(completed, "completed.jsonl"), /^No difference/);
  assert.match(replayed(parked, "parked.jsonl"), /^No difference/);
  const { status, stdout } = run("policy", "diff");
  assert.deepEqual([status, /^Not judged in full: 2 runs, .* An earlier release/.test(stdout)], [3, true]);

  run("approvals", "approve", "c056f0a2");
  assert.equal(run("runs", "resume", parked).stderr, "");
  assert.equal(
    project.read("parked.txt"),
    '["2026-12-30T07:44:37.986Z",["figs are ripe","figs are ripe"],"8f069790-edf0-48d9-851c-c0fc953bee76","timeout",' +
      '0.3144860854727306,"2026-12-30T07:44:38.851Z"]',
  );
  assert.match(replayed(parked, "resumed.jsonl"), /^No difference/);
  project.write("policies/b.cedar", 'forbid (principal, action == Action::"write", resource);');
  assert.match(run("replay", "completed.jsonl").stdout, /Denied now:\n.*done\.txt/);
});
