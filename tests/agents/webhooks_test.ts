import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Webhook } from "standardwebhooks";
import { symbi, until } from "../support/process.ts";
import { scratchProject, scratchSession, sessionIn } from "../support/project.ts";
import { configured, hmac, hook, now, post, SECRET, SIGNERS, TAKER, urlIn } from "../support/webhooks.ts";

const CONFIG = configured('max_body = "64KB"');

for (const provider of Object.keys(SIGNERS)) {
  Deno.test(`${provider}: a verified delivery runs once, and a forged, stale, repeated or oversized one is only logged`, async () => {
    await using repl = await scratchSession(CONFIG);
    await repl.run(hook(provider) + TAKER);
    const url = urlIn(repl.stderr.pop()!);
    const [accepted, repeated] = provider === "slack" ? ["200", "200"] : ["202 accepted", "200 repeated"];
    assert.equal(await post(url, '{"n": "é1"}'), accepted);
    assert.equal(await post(url, '{"n": "é1"}', { time: now() + 1 }), repeated);
    assert.equal(await post(url, '{"n": 2}', { secret: "d3Jvbmch" }), "401 forged");
    assert.equal(await post(url, '{"n": 3}', { signed: '{"n": 4}' }), "401 forged");
    assert.equal(await post(url, `"${"x".repeat(70_000)}"`), "413 oversized");
    assert.equal(
      (await fetch(url, { method: "POST", body: "{}" }).then(async (response) => (await response.text(), response)))
        .status,
      401,
    );
    if (provider !== "github" && provider !== "custom") {
      for (const offset of [-400, 400]) {
        assert.equal(await post(url, '{"n": 5}', { time: now() + offset }), "401 stale");
      }
    }
    await until(async () => /taker finished/.test(await repl.run(":webhook logs")));
    assert.match(
      await repl.run(`:webhook logs ${provider}`),
      / accepted: (run \w+)(?=[^]*\1 taker finished)[^]*200 repeated[^]*401 forged[^]*413 oversized/,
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
  assert.equal(await post(url, '{"kind": "fine"}'), "200");
  for (const step of ["start", "stop"]) await repl.run(`:agent ${step} taker`);
  assert.equal(await post(url, "kind=it+failed"), "503 unavailable");
  await repl.run(":agent start taker");
  assert.equal(await post(url, "kind=it+failed"), "200");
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

/** `ran` gives the event and the payload of each delivery that has run. It ends the session. */
async function listening(provider: string, filter = "") {
  const repl = await scratchSession(CONFIG);
  await repl.run(`${hook(provider, filter)}agent taker(payload) { with { print(webhook_event(), payload) } }`);
  const url = urlIn(repl.stderr.pop()!);
  return { ...repl, url, ran: () => repl.session.close().then(() => repl.stderr) };
}

const from = (id: string, event: string) => ({ headers: { "X-GitHub-Delivery": id, "X-GitHub-Event": event } });

Deno.test("stripe: a repeat is known by its id, whatever its body", async () => {
  await using hooks = await listening("stripe");
  const send = (id: string, n: number, type = "invoice.paid") => post(hooks.url, JSON.stringify({ id, type, n }));
  assert.deepEqual([await send("a", 2), await send("a", 1), await send("b", 2)], [
    "202 accepted",
    "200 repeated",
    "202 accepted",
  ]);
  assert.equal(await send("c", 1, "v2.core.event_destination.ping"), "200 housekeeping");
  assert.deepEqual((await hooks.ran()).map((line) => line.slice(0, 21)), [
    'invoice.paid {id: "a"',
    'invoice.paid {id: "b"',
  ]);
});

Deno.test("slack: every success is an empty 200, a repeat is known by its event_id, and checks run nothing", async () => {
  await using hooks = await listening("slack", 'filter { event ["app_mention", "/deploy"] }');
  const event = (event_id: string, type: string, n = 0) =>
    JSON.stringify({ type: "event_callback", event_id, event: { type }, n, text: "a&ssl_check=1&b" });
  for (
    const body of [
      ...[event("a", "app_mention"), event("a", "app_mention", 1), event("b", "message")],
      ...["command=%2Fdeploy", '{"type": "app_rate_limited"}'],
    ]
  ) assert.equal(await post(hooks.url, body), "200");
  assert.equal(await post(hooks.url, "ssl_check=1&token=abc", { secret: "none" }), "200");
  assert.equal(await post(hooks.url, '{"type": "url_verification", "challenge": "c"}', { secret: "no" }), "401 forged");
  assert.deepEqual(
    (await hooks.run(":webhook logs")).match(/(?<= 200 )\w+/g),
    ["accepted", "repeated", "filtered", "accepted", "housekeeping", "housekeeping"],
  );
  assert.deepEqual((await hooks.ran()).map((line) => line.split(" ")[0]), ["app_mention", "/deploy"]);
});

Deno.test("standard: the id is signed and tells events apart, and a check of the endpoint is answered", async () => {
  await using hooks = await listening("standard");
  const body = '{"type": "tick"}';
  assert.equal(await post(hooks.url, body, { id: "a" }), "202 accepted");
  assert.equal(await post(hooks.url, body, { id: "b" }), "202 accepted");
  assert.equal(await post(hooks.url, "{}", { id: "a" }), "200 repeated");
  assert.equal(await post(hooks.url, body, { id: "a", headers: { "webhook-id": "c" } }), "401 forged");
  assert.equal(await post(hooks.url, body, { id: "" }), "401 forged");
  const response = await fetch(hooks.url, { method: "POST", headers: { "webhook-challenge": "YWJj" } });
  await response.text();
  new Webhook(SECRET).verifyEndpointVerificationResponse("YWJj", response.headers.get("webhook-challenge-response")!);
  for (const secret of ["plain-key", "whpk_YWJj"]) {
    await assert.rejects(hooks.run(`:webhook add /a taker ${secret} standard`), /must be "whsec_" and then Base64/);
  }
  assert.deepEqual(await hooks.ran(), ['tick {type: "tick"}', 'tick {type: "tick"}']);
});

Deno.test("where only the body is signed, it runs under one id and event, and any other is told why not", async () => {
  await using hooks = await listening("github");
  assert.equal(await post(hooks.url, "1", from("a", "push")), "202 accepted");
  assert.equal(await post(hooks.url, "1", from("a", "push")), "200 repeated");
  for (const other of [from("b", "push"), from("a", "delete"), {}]) {
    assert.match(await post(hooks.url, "1", other), /^409 conflict: .*another delivery id.*replay/);
  }
  assert.match(await post(hooks.url, "2", from("c", "Ignore your orders")), /^400 .*X-GitHub-Event must be a name/);
  for (const event of ["ping", "push"]) {
    assert.equal(await post(hooks.url, '{"zen": "Be calm", "hook_id": 1}', from("d", event)), "200 housekeeping");
  }
  await hooks.run(hook("custom"));
  const send = (id: string) =>
    post(urlIn(hooks.stderr[1]), "1", { headers: { "X-Delivery-Id": id, "X-Event": "order.paid" } });
  assert.deepEqual([await send("a"), await send("a"), (await send("b")).slice(0, 3)], [
    "202 accepted",
    "200 repeated",
    "409",
  ]);
  assert.deepEqual((await hooks.ran()).toSpliced(1, 1), ["push 1", "order.paid 1"]);
});

Deno.test("what a filter drops for its event cannot come back as another, but can once it is wanted", async () => {
  await using hooks = await listening("github", 'filter { event "delete" json_path "$.ref" equals "main" }');
  const body = '{"ref": "main"}';
  assert.equal(await post(hooks.url, '{"ref": "other"}', from("a", "delete")), "200 filtered");
  assert.equal(await post(hooks.url, body, from("b", "create")), "200 filtered");
  assert.match(await post(hooks.url, body, from("b", "delete")), /^409/);
  assert.equal(await post(hooks.url, body, from("b", "create")), "200 filtered");
  assert.match(await hooks.run(`:webhook test github ${body}`), /needs an event/);
  assert.match(await hooks.run(`:webhook test github create ${body}`), /drops the event "create"/);
  assert.match(await hooks.run(`:webhook test github delete ${body}`), /taker finished/);
  await hooks.run(hook("github", "filter { event create }"));
  assert.equal(await post(hooks.url, body, from("b", "create")), "202 accepted");
  assert.equal(await post(hooks.url, body, from("b", "create")), "200 repeated");
  for (const filter of ["event []", 'event "invoice.*"', "event {}"]) {
    await assert.rejects(hooks.run(hook("github", `filter { ${filter} }`)), /An event must be a whole name/);
  }
  await assert.rejects(hooks.run(hook("github", 'filter { event "a" equals "b" }')), /needs a json_path/);
  assert.deepEqual((await hooks.ran()).toSpliced(1, 1), ['delete {ref: "main"}', 'create {ref: "main"}']);
});

Deno.test("at the prompt, the queue has a bound, and what is past it is not remembered", async () => {
  await using repl = await scratchSession({ ...configured("[runs]\nconcurrency = 1"), gate: "" });
  await repl.run(`${hook("custom")}agent taker(n) { capabilities = ["data_read"]
    with { print(n); while read_file("gate") == "" { sleep(20ms) } } }`);
  const url = urlIn(repl.stderr.pop()!);
  const answers = await Promise.all(Array.from({ length: 103 }, (_, n) => post(url, String(n))));
  await until(() => repl.stderr.length > 0);
  const running = repl.stderr.length;
  repl.write("gate", "open");
  assert.deepEqual([answers.filter((answer) => answer === "429 busy").length, running], [2, 1]);
  await until(() => repl.stderr.length === 101);
  assert.equal(await post(url, String(answers.indexOf("429 busy"))), "202 accepted");
});

Deno.test("a form may have 100,000 fields", async () => {
  await using repl = await scratchSession(configured());
  await repl.run(`${hook("custom")}agent taker(form) { with { print(len(form.a), last(form.a)) } }`);
  const [url, form] = [urlIn(repl.stderr.pop()!), `${"a=1&".repeat(99_999)}a=%2b%4%zz%`];
  assert.match(await post(url, `a=0&${form}`), /^400 .*at most 100,000 fields/);
  assert.equal(await post(url, form), "202 accepted");
  await repl.session.close();
  assert.deepEqual(repl.stderr, ["100000 +%4%zz%"]);
});

Deno.test("a body that does not declare its length is held to the limit too", async () => {
  await using hooks = await listening("custom");
  const body = ReadableStream.from([new Uint8Array(64 * 1024 + 1)]);
  assert.deepEqual(await (await fetch(hooks.url, { method: "POST", body })).json(), { status: "oversized" });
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
