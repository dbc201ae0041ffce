import { sign } from "@octokit/webhooks-methods";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import Stripe from "stripe";
import { symbi, symbiArguments, until } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";

const SECRET = "whsec_test_key";
const CONFIG = {
  "symbiont.toml": '[http]\nport = 0\n[secrets]\n"hooks/key" = "SYMBI_TEST_HOOK"',
  ".env": `SYMBI_TEST_HOOK=${SECRET}`,
};
const hook = (provider: string, more = "") =>
  `webhook ${provider} { path "/${provider}" provider ${provider} secret "vault://hooks/key" agent taker ${more} }\n`;
const TAKER = 'agent taker(event: JSON) { with { print("took", event) } }';

const hmac = (text: string | Uint8Array, secret = SECRET) => createHmac("sha256", secret).update(text).digest("hex");
const now = () => Math.floor(Date.now() / 1000);

const SIGNERS: Record<string, (body: string, secret: string, time: number) => Promise<HeadersInit>> = {
  github: async (body, secret) => ({ "X-Hub-Signature-256": await sign(secret, body) }),
  stripe: async (payload, secret, timestamp) => ({
    "Stripe-Signature": `${await Stripe.webhooks.generateTestHeaderStringAsync({ payload, secret, timestamp })},v1=${
      "0".repeat(64)
    }`,
  }),
  slack: (body, secret, time) =>
    Promise.resolve({
      "X-Slack-Signature": `v0=${hmac(`v0:${time}:${body}`, secret)}`,
      "X-Slack-Request-Timestamp": String(time),
    }),
  custom: (body, secret) => Promise.resolve({ "X-Signature": hmac(body, secret) }),
};

async function post(url: string, body: string, { secret = SECRET, time = now(), signed = body } = {}) {
  const headers = await SIGNERS[url.split("/").at(-1)!](signed, secret, time);
  const response = await fetch(url, { method: "POST", headers, body });
  return `${response.status} ${await response.text()}`.replace(/\{"status":"(.*)"\}/, "$1");
}

const urlIn = (text: string) => /http:\/\/127\.0\.0\.1:\d+\S*/.exec(text)![0];

for (const provider of Object.keys(SIGNERS)) {
  Deno.test(`${provider}: a verified delivery runs once, and a forged, stale, repeated or oversized one is only logged`, async () => {
    await using repl = await scratchSession(CONFIG);
    await repl.run(hook(provider) + TAKER);
    const url = urlIn(repl.stderr.pop()!);
    assert.equal(await post(url, '{"n": "é1"}'), "202 accepted");
    assert.equal(await post(url, '{"n": "é1"}', { time: now() + 1 }), "200 repeated");
    assert.equal(await post(url, '{"n": 2}', { secret: "wrong" }), "401 forged");
    assert.equal(await post(url, '{"n": 3}', { signed: '{"n": 4}' }), "401 forged");
    assert.equal(await post(url, `"${"x".repeat(70_000)}"`), "413 oversized");
    assert.equal(
      (await fetch(url, { method: "POST", body: "{}" }).then(async (response) => (await response.text(), response)))
        .status,
      401,
    );
    if (provider === "stripe" || provider === "slack") {
      for (const offset of [-400, 400]) {
        assert.equal(await post(url, '{"n": 5}', { time: now() + offset }), "401 stale");
      }
    }
    await until(async () => /taker finished/.test(await repl.run(":webhook logs")));
    assert.match(
      await repl.run(`:webhook logs ${provider}`),
      /202 accepted[^]*200 repeated[^]*401 forged[^]*413 oversized/,
    );
    assert.deepEqual(repl.stderr, ['took {n: "é1"}']);
  });
}

Deno.test("a delivery is still a repeat for a later session", async () => {
  using project = scratchProject(CONFIG);
  for (const expected of ["202 accepted", "200 repeated"]) {
    await using repl = await sessionIn(project.root);
    await repl.run(hook("custom") + TAKER);
    assert.equal(await post(urlIn(repl.stderr[0]), "1"), expected);
  }
});

Deno.test("filters, forms, Slack's challenge, and an agent that is stopped", async () => {
  await using repl = await scratchSession(CONFIG);
  await repl.run(hook("slack", 'filter { json_path "$.kind" contains "fail" }') + TAKER);
  const url = urlIn(repl.stderr.pop()!);
  assert.equal(await post(url, '{"type": "url_verification", "challenge": "abc"}'), "200 abc");
  assert.equal(await post(url, '{"kind": "fine"}'), "200 filtered");
  for (const step of ["start", "stop"]) await repl.run(`:agent ${step} taker`);
  assert.equal(await post(url, "kind=it+failed"), "503 unavailable");
  await repl.run(":agent start taker");
  assert.equal(await post(url, "kind=it+failed"), "202 accepted");
  await repl.session.close();
  assert.deepEqual(repl.stderr, ['took {kind: "it failed"}']);
});

Deno.test(":webhook adds, lists, tests and removes, and the agent runs as itself", async () => {
  await using repl = await scratchSession(CONFIG);
  await repl.run("agent taker(path: string, n: int) { with { return n > 0 ? n : read_file(path) } }");
  const url = urlIn(await repl.run(":webhook add /github taker plain-key GitHub"));
  assert.match(await repl.run(":webhook list"), /github +taker +\[secret\]$/);
  assert.equal(await repl.run(':webhook test /github {"n": 2, "path": "", "other": 1}'), "taker finished: 2");
  assert.match(
    await repl.run(':webhook test /github {"n": 0, "path": "a"}'),
    /taker failed: Missing capability: data_read/,
  );
  assert.equal(await post(url, "{}", { secret: "plain-key" }), "202 accepted");
  await assert.rejects(repl.run(":webhook add /b taker vault://unmapped"), /not mapped/);
  await repl.run(":webhook remove /github");
  assert.equal(await repl.run(":webhook list"), "No webhooks");
  await assert.rejects(post(url, "{}"));
});

Deno.test("a webhook that could not verify deliveries takes none", async () => {
  const unmapped = hook("custom").replace("hooks/key", "other") + TAKER;
  await using repl = await scratchSession({ ...CONFIG, "agents/a.symbi": unmapped });
  await assert.rejects(repl.run('webhook w { path "/w" agent taker }'), /needs a secret/);
  await assert.rejects(repl.run(hook("custom", "filtr {}")), { hint: 'Did you mean "filter"?' });
  await repl.run(unmapped);
  assert.match(repl.stderr.join(), /is not listening. Cannot read vault:\/\/other/);
  assert.equal(symbi(repl.root, ["serve"]).status, 1);
});

Deno.test("symbi serve: of 2,000 deliveries from 50 senders, each that is acknowledged runs once, SIGTERM or not", async () => {
  using project = scratchProject({
    ...CONFIG,
    "agents/a.symbi": `${hook("custom")}agent taker(n: int) { with { sleep(20ms); print("took", n) } }`,
  });
  const server = spawn(Deno.execPath(), symbiArguments(["serve"]), { cwd: project.root });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    server[name].setEncoding("utf8").on("data", (text) => output[name] += text);
  }
  const closed = once(server, "close");
  await until(() => output.stdout.includes("taker"), () => output.stderr);
  const url = urlIn(output.stdout);
  const answers: string[] = [];
  let next = 0;
  await Promise.all(Array.from({ length: 50 }, async () => {
    for (let n; (n = next++) < 2000;) answers[n] = await post(url, String(n));
  }));
  Deno.kill(server.pid!, "SIGTERM");
  assert.deepEqual(await closed, [0, null]);
  assert.deepEqual(answers.filter((answer) => answer !== "202 accepted" && answer !== "429 busy"), []);
  const acknowledged = answers.flatMap((answer, n) => answer.startsWith("202") ? n : []);
  assert(acknowledged.length > 100);
  assert.deepEqual(
    Array.from(output.stderr.matchAll(/^took (\d+)/gm), ([, n]) => Number(n)).sort((a, b) => a - b),
    acknowledged,
  );
});

Deno.test("symbi serve refuses files that declare the same agent", () => {
  using project = scratchProject({ ...CONFIG, "agents/a.symbi": hook("custom") + TAKER, "agents/b.symbi": TAKER });
  const { status, stderr } = symbi(project.root, ["serve"]);
  assert.equal(status, 1);
  assert.match(stderr, /The agent "taker" is also declared at agents\/a.symbi/);
});

/** Gives, for a body in Latin-1, what the agent got or else the answer. */
async function receiving(filter = "") {
  const repl = await scratchSession(CONFIG);
  await repl.run(hook("custom", filter) + TAKER);
  const url = urlIn(repl.stderr.pop()!);
  async function send(text: string, headers: Record<string, string> = {}) {
    const body = Buffer.from(text, "latin1");
    const response = await fetch(url, { method: "POST", headers: { "X-Signature": hmac(body), ...headers }, body });
    const answer = Object.values(await response.json()).join(": ");
    if (response.status !== 202) return `${response.status} ${answer}`;
    await until(() => repl.stderr.length > 0);
    return repl.stderr.pop()!.replace("took ", "");
  }
  return { ...repl, send };
}

Deno.test("a number that is too large keeps its digits, and a filter never drops what it cannot read", async () => {
  await using hooks = await receiving('filter { json_path "$.id" equals "18446744073709551615" }');
  const json = '{"id": 18446744073709551615, "n": 9223372036854775807, "x": 1e999}';
  const taken = '{id: "18446744073709551615", n: 9223372036854775807, x: "1e999"}';
  assert.equal(await hooks.send(json), taken);
  assert.equal(await hooks.send(`payload=${encodeURIComponent(json)}`), taken);
  assert.equal(await hooks.send('{"id": 18446744073709551614}'), "200 filtered");
  assert.match(await hooks.send('{"id": NaN}'), /^400 unreadable: Invalid JSON at line 1, column 8/);
  assert.match(await hooks.run(`:webhook test custom ${json}`), /taker finished/);
});

Deno.test("a form keeps every value, and a body is text in its charset or is refused", async () => {
  await using hooks = await receiving();
  const charset = (name: string) => ({ "content-type": `text/plain; charset=${name}` });
  assert.equal(
    await hooks.send("a+b=1&c=x=y&a+b=%C3%A0&d&2=50%\n"),
    '{"a b": ["1", "à"], c: "x=y", d: "", "2": "50%"}',
  );
  assert.equal(await hooks.send("payload=1&payload=2"), '{payload: ["1", "2"]}');
  assert.equal(await hooks.send("to=%93%FA%96%7B", charset("Shift_JIS")), '{to: "日本"}');
  assert.equal(await hooks.send('["café"]', charset("ISO-8859-1")), '["café"]');
  assert.equal(await hooks.send('["caf\xC3\xA9"]', charset("ISO-8859-1")), '["café"]');
  for (const body of ['["thé"]', "a=th%E9"]) assert.match(await hooks.send(body), /^400 .*line 1 is not UTF-8 text/);
  assert.match(await hooks.send("thé", charset("klingon")), /^400 .*Unknown encoding "klingon"/);
  assert.equal(await hooks.send("\x1F\x8B", { "content-encoding": "gzip" }), "415 compressed");
});
