/** `symbi serve` as a process: what it has acknowledged is run, once, whatever happens to it. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { connect } from "node:net";
import { DatabaseSync } from "node:sqlite";
import { symbi, symbiBeside, until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { manifest, mockProvider, PERMIT_ALL, refusal } from "../support/provider.ts";
import { NO_TERMINAL, openTerminal } from "../support/terminal.ts";
import { configured, hmac, hook, post, SECRET, serverIn, TAKER, urlIn } from "../support/webhooks.ts";

const served = (source: string, config?: string) =>
  scratchProject({ ...PERMIT_ALL, ...configured(config), "agents/a.symbi": source });

/** It holds each delivery until `open` has been called. */
const GATED = `agent taker(event) { capabilities = ["data_read"]
  with { print("began", event); while trim(read_file("gate")) != "open" { sleep(50ms) }; print("took", event) } }`;

function gated(config?: string) {
  const project = served(hook("custom") + GATED, config);
  project.write("gate", "");
  return { ...project, open: () => project.write("gate", "open") };
}

function inStore(root: string, sql: string) {
  using database = new DatabaseSync(`${root}/.symbiont/symbi.db`);
  database.exec("PRAGMA busy_timeout = 30000");
  return database.prepare(sql).all();
}

const statusesIn = (root: string) =>
  inStore(root, "SELECT status FROM runs ORDER BY rowid").map(({ status }) => status);
const numbers = (count: number) => Array.from({ length: count }, (_, n) => String(n));

Deno.test("a busy server refuses nothing, and after a SIGKILL the next one runs all that it had accepted", async () => {
  using project = gated("[runs]\nconcurrency = 2");
  {
    await using server = await serverIn(project.root);
    const answers = await Promise.all(numbers(150).map((n) => post(server.url, n)));
    assert.deepEqual(new Set(answers), new Set(["202 accepted"]));
    await server.logs(/began[^]*began/);
    assert.equal(statusesIn(project.root).filter((status) => status === "running").length, 2);
  }
  project.open();
  await using server = await serverIn(project.root);
  assert.equal(await post(server.url, "7"), "200 repeated");
  await until(() => statusesIn(project.root).every((status) => status === "completed"));
  server.signal("SIGTERM");
  assert.equal(await server.closed, 0);
  assert.deepEqual(server.taken().sort(), numbers(150).sort());
});

Deno.test("of copies that reach two servers at once, one is accepted and run", async () => {
  using project = served(hook("custom") + TAKER);
  await using first = await serverIn(project.root);
  await using second = await serverIn(project.root);
  for (const n of numbers(20)) {
    const answers = await Promise.all([first, second, first, second].map(({ url }) => post(url, n)));
    assert.deepEqual(answers.sort(), ["200 repeated", "200 repeated", "200 repeated", "202 accepted"]);
  }
  await until(() => statusesIn(project.root).every((status) => status === "completed"));
  for (const server of [first, second]) server.signal("SIGTERM");
  assert.deepEqual([await first.closed, await second.closed], [0, 0]);
  assert.deepEqual([...first.taken(), ...second.taken()].sort(), numbers(20).sort());
});

Deno.test("a delivery whose run cannot be stored gets 503, and is not remembered", async () => {
  using project = served(hook("custom") + TAKER);
  await using server = await serverIn(project.root);
  inStore(project.root, "CREATE TRIGGER full BEFORE INSERT ON starts BEGIN SELECT RAISE(ABORT, 'disk is full'); END");
  assert.equal(await post(server.url, "1"), "503 unavailable");
  await server.logs(/503 unavailable: Cannot use .symbiont\/symbi.db: disk is full/);
  inStore(project.root, "DROP TRIGGER full");
  assert.equal(await post(server.url, "1"), "202 accepted");
  await server.logs(/finished/);
  assert.deepEqual([server.taken(), statusesIn(project.root)], [["1"], ["completed"]]);
});

Deno.test("the log names the run, its input is stored exactly but for secrets, and pruning it forgets no repeat", async () => {
  const agent = "agent taker(event) { with { return [webhook_event(), event.n, event.id, len(event.key)] } }";
  using project = served(hook("github") + agent, '[runs]\nkeep = "1ms"');
  await using server = await serverIn(project.root);
  const body = `{"n": 2.0, "id": 18446744073709551615, "key": "\\u0077${SECRET.slice(1)}", "path": "\\\\u0041"}`;
  const send = () => post(server.url, body, { headers: { "X-GitHub-Event": "push" } });
  assert.deepEqual([await send(), await send()], ["202 accepted", "200 repeated"]);
  await server.logs(/finished[^]*repeated|repeated[^]*finished/);
  const [{ id, start }] = inStore(project.root, "SELECT id, start FROM runs JOIN starts ON run = id");
  const run = `run ${String(id).slice(0, 8)}`;
  assert.deepEqual(server.output.stderr.trim().split("\n").map((line) => line.replace(/^\d{4}-\S+Z /, "")).sort(), [
    `/github 200 repeated: ${run}`,
    `/github 202 accepted: ${run}`,
    `${run} taker finished: ["push",2.0,"18446744073709551615",${SECRET.length}]`,
  ]);
  assert(!String(start).includes(SECRET.slice(1)));
  assert.equal(JSON.parse(symbi(project.root, ["runs", "show", String(id), "--json"]).stdout).input.path, "\\u0041");
  assert.match(symbi(project.root, ["runs", "prune"]).stdout, /^Forgot 1 run/);
  assert.equal(await send(), "200 repeated");
});

Deno.test("25 MB is accepted and run, a byte more is not, and no file is left of either", async () => {
  using project = served(`${hook("custom")}agent taker(text) { with { print("took", len(text)) } }`);
  await using server = await serverIn(project.root);
  const body = "x".repeat(25 * 2 ** 20);
  assert.equal(await post(server.url, body), "202 accepted");
  using sender = await stalled(server.url, `Content-Length: ${body.length + 1}\r\n\r\n`);
  assert.match(await sender.answer, /^HTTP\/1.1 413/);
  await server.logs(/took 26214400/);
  await server.logs(/413 oversized: max_body under \[http\] is 25MB/);
  assert.deepEqual(readdirSync(`${project.root}/.symbiont`).filter((name) => name.startsWith("body")), []);
});

Deno.test("large deliveries are run only so many at once as fit in memory", async () => {
  using project = served(hook("custom") + GATED.replaceAll(", event)", ", len(event))"), '[limits]\nmemory = "128MB"');
  project.write("gate", "");
  await using server = await serverIn(project.root);
  const answers = await Promise.all(numbers(5).map((n) => post(server.url, "x".repeat(3 * 2 ** 20) + n)));
  assert.deepEqual(new Set(answers), new Set(["202 accepted"]));
  await server.logs(/began[^]*began/);
  assert.deepEqual(statusesIn(project.root), ["running", "running", "queued", "queued", "queued"]);
  project.write("gate", "open");
  await until(() => server.taken().length === 5, () => server.output.stderr);
});

/** A sender that stops in the middle of its request. */
async function stalled(url: string, rest: string) {
  const { hostname, port, pathname } = new URL(url);
  const socket = connect(Number(port), hostname).on("error", () => {});
  await once(socket, "connect");
  const answer = new Promise<string>((resolve) => socket.once("data", (data) => resolve(String(data))));
  await new Promise((resolve) => socket.write(`POST ${pathname} HTTP/1.1\r\nHost: a\r\n${rest}`, resolve));
  return { socket, answer, [Symbol.dispose]: () => void socket.destroy() };
}

for (const store of [true, false]) {
  Deno.test(`SIGTERM waits for the runs and not for stalled senders, with store = ${store}`, async () => {
    using project = gated(`[runs]\nstore = ${store}\nconcurrency = 1`);
    await using server = await serverIn(project.root);
    using _inHeaders = await stalled(server.url, "Content-Le");
    using inBody = await stalled(server.url, "Content-Length: 10\r\n\r\n12");
    using slow = await stalled(server.url, `X-Signature: ${hmac("34")}\r\nContent-Length: 2\r\n\r\n3`);
    assert.equal(await post(server.url, "1"), "202 accepted");
    await server.logs(/began 1/);
    server.signal("SIGTERM");
    await server.logs(/server stopping/);
    slow.socket.write("4");
    assert.match(await slow.answer, /^HTTP\/1.1 202/);
    assert.match(await inBody.answer, /^HTTP\/1.1 503/);
    project.open();
    assert.equal(await server.closed, 0);
    assert.deepEqual(
      [server.taken(), statusesIn(project.root)],
      store ? [["1"], ["completed", "queued"]] : [["1", "34"], []],
    );
  });
}

Deno.test("a second signal puts the runs under way back in the queue", async () => {
  using project = gated();
  await using server = await serverIn(project.root);
  await post(server.url, "1");
  await server.logs(/began/);
  server.signal("SIGTERM");
  await server.logs(/server stopping/);
  server.signal("SIGINT");
  assert.deepEqual([await server.closed, statusesIn(project.root)], [1, ["queued"]]);
  project.open();
  await using next = await serverIn(project.root);
  await next.logs(/took 1/);
});

Deno.test("neither SIGHUP nor a closed log stops a server or its runs", async () => {
  using project = gated();
  await using server = await serverIn(project.root);
  await post(server.url, "1");
  server.signal("SIGHUP");
  await server.logs(/server ignored SIGHUP/);
  await Promise.all([server.child.stdout, server.child.stderr].map((pipe) => once(pipe.destroy(), "close")));
  assert.equal(await post(server.url, "2"), "202 accepted");
  project.open();
  await until(() => statusesIn(project.root).join() === "completed,completed");
  server.signal("SIGTERM");
  assert.equal(await server.closed, 0);
});

Deno.test("a server whose terminal is closed finishes its runs, and ends", { ignore: NO_TERMINAL }, async () => {
  using project = gated();
  let url;
  {
    await using terminal = await openTerminal(project.root, {}, undefined, ["serve"]);
    await terminal.type("", /taker/);
    await post(url = urlIn(terminal.screen()), "1");
    await terminal.type("", /began 1/);
  }
  await until(() => post(url, "1").then(() => false, () => true));
  project.open();
  await until(() => statusesIn(project.root).join() === "completed");
  await until(() => readdirSync(`${project.root}/.symbiont/holders`).length === 1);
});

const NOTE = manifest("note", '[command]\nexec = ["sh", "-c", "echo noted >> notes"]');

Deno.test("an outage is waited out, and a run that it outlasts is finished by hand", async () => {
  let failures = 1;
  await using provider = await mockProvider(({ user }) => failures-- > 0 ? refusal(503, { message: "Down" }) : user);
  const config = `[runs]\nretries = 1\n${provider.files("retries = 0")["symbiont.toml"]}`;
  using project = served(`${hook("custom")}agent taker(text) { with { note(); return llm_call(text) } }`, config);
  project.write(...Object.entries(NOTE)[0]);
  await using server = await serverIn(project.root);
  await post(server.url, "first");
  await server.logs(/accepted: (run \w+)[^]*\1 taker waiting: another try in 2s[^]*\1 taker finished: "first"/);

  failures = 2;
  await post(server.url, "second");
  await server.logs(/taker failed: .*Down/);
  assert.deepEqual([statusesIn(project.root), provider.heard.length], [["completed", "failed"], 4]);
  const [, id] = /run (\w+) taker failed/.exec(server.output.stderr)!;
  const { status, stdout } = await symbiBeside(project.root, ["runs", "resume", id]);
  assert.deepEqual([status, stdout, project.read("notes")], [0, '"second"\n', "noted\nnoted\n"]);
});

Deno.test("a site that is down is tried again, and a mistake is not", async () => {
  const { addr: { port }, finished } = Deno.serve({
    hostname: "127.0.0.1",
    port: 0,
    onListen() {},
    signal: AbortSignal.timeout(0),
  }, () => new Response());
  await finished;
  const agent = `agent taker(n) { capabilities = ["network"]
    with { return http.get("http://127.0.0.1:${port}/" + 1 / n).body } }`;
  using project = served(hook("custom") + agent, `[network]\nallow = ["127.0.0.1:${port}"]`);
  await using server = await serverIn(project.root);
  await post(server.url, "0");
  await post(server.url, "1");
  await server.logs(/waiting: another try/);
  await using _site = Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, () => new Response("up"));
  await server.logs(/finished: "up"/);
  assert.deepEqual(inStore(project.root, "SELECT status FROM runs WHERE retries = 0").map(({ status }) => status), [
    "failed",
  ]);
});

Deno.test("without an agent, it serves a project that has stored runs", async () => {
  using project = scratchProject({
    ...PERMIT_ALL,
    ...manifest("touch", 'human_approval = true\n[command]\ntemplate = "touch ran"'),
    "job.symbi": "touch()",
    "symbiont.toml": "[http]\nport = 0",
  });
  assert.match(symbi(project.root, ["serve"]).stderr, /There is no agent to serve/);
  assert(!existsSync(`${project.root}/.symbiont`));
  const [, id] = /approvals approve (\w+)/.exec(symbi(project.root, ["run", "job.symbi"]).stderr)!;
  await using server = await serverIn(project.root);
  assert.match(server.output.stdout, /^Serving 0 agents/);
  symbi(project.root, ["approvals", "approve", id]);
  await server.logs(/job.symbi finished/);
  assert.equal(project.read("ran"), "");
});

Deno.test("it refuses files that declare the same agent", () => {
  using project = served(hook("custom") + TAKER);
  project.write("agents/b.symbi", TAKER);
  const { status, stderr } = symbi(project.root, ["serve"]);
  assert.equal(status, 1);
  assert.match(stderr, /The agent "taker" is also declared at agents\/a.symbi/);
});
