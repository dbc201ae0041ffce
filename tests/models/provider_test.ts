import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/process.ts";
import { scratchSession } from "../support/project.ts";
import { journalsIn, loopback, mockProvider, never } from "../support/provider.ts";

const KEY = "sk-test-0123456789";
const withKey = (kind: string) => `kind = "${kind}"\napi_key_env = "SYMBI_TEST_KEY"`;
const DOT_ENV = { ".env": `# a comment\r\nexport SYMBI_TEST_KEY="${KEY}"\r\n` };

Deno.test("the chat wire, with and without a key", async () => {
  await using provider = await mockProvider(() => "hello");
  await using local = await scratchSession(provider.files());
  await using keyed = await scratchSession({ ...provider.files(withKey("openai")), ...DOT_ENV });
  assert.equal(await local.run('llm_call("hi")'), '"hello"');
  await keyed.run('llm_call({prompt: "hi", system: "s", model: "gpt-5", temperature: 1, max_tokens: 7})');
  const [first, second] = provider.heard;
  assert.deepEqual([first.path, first.headers.get("authorization")], ["/v1/chat/completions", null]);
  assert.deepEqual(first.body, {
    model: "mock",
    messages: [{ role: "user", content: "hi" }],
    max_tokens: 16384,
    temperature: 0.3,
  });
  assert.equal(second.headers.get("authorization"), `Bearer ${KEY}`);
  assert.deepEqual([second.system, second.body.model, second.body.temperature, second.body.max_tokens], [
    "s",
    "gpt-5",
    1,
    7,
  ]);
});

Deno.test("the Anthropic wire", async () => {
  await using provider = await mockProvider(() => "hello");
  await using repl = await scratchSession({ ...provider.files(withKey("anthropic")), ...DOT_ENV });
  assert.equal(await repl.run('llm_call("hi", {system: "s"})'), '"hello"');
  const [{ path, headers, body }] = provider.heard;
  assert.deepEqual([path, headers.get("x-api-key"), headers.get("anthropic-version")], [
    "/v1/messages",
    KEY,
    "2023-06-01",
  ]);
  assert.deepEqual(body, {
    model: "mock",
    max_tokens: 16384,
    temperature: 0.3,
    system: [{ type: "text", text: "s", cache_control: { type: "ephemeral" } }],
    messages: [{ role: "user", content: "hi" }],
  });
});

const refuse = (status: number, retryAfter = "0") =>
  Response.json({ error: { message: "not now" } }, { status, headers: { "retry-after": retryAfter } });

Deno.test("429 and 5xx are tried again, each attempt journaled, and other errors are not", async () => {
  const replies = [
    refuse(429),
    new Response("", { status: 503 }),
    "ok",
    refuse(400),
    refuse(429, "3600"),
    refuse(500),
    refuse(500),
    refuse(500),
  ];
  await using provider = await mockProvider((_, i) => replies[i]);
  await using repl = await scratchSession(provider.files("retries = 2"));
  assert.equal(await repl.run('llm_call("a")'), '"ok"');
  assert.equal(journalsIn(repl.root)[0].kinds.filter((kind) => kind === "DirectInferenceRequested").length, 3);
  await assert.rejects(repl.run('llm_call("b")'), {
    code: "provider",
    message: /answered 400 not now/,
    hint: /The journal is .*\.jsonl/,
  });
  await assert.rejects(repl.run('llm_call("c")'), { hint: /a wait of 3600s/ });
  await assert.rejects(repl.run('llm_call("d")'), /answered 500/);
  assert.equal(provider.heard.map(({ user }) => user).join(""), "aaabcddd");
});

Deno.test("a time-out and a cancellation both hang up, and both end the journal", async () => {
  await using provider = await mockProvider(never);
  await using impatient = await scratchSession(provider.files('timeout = "500ms"'));
  await assert.rejects(impatient.run('llm_call("a")'), /did not answer within 500ms/);
  await using repl = await scratchSession(provider.files());
  const controller = new AbortController();
  const call = repl.run('try { llm_call("b") } catch (e) { 0 }', { signal: controller.signal });
  await until(() => provider.heard.some(({ user }) => user === "b"));
  controller.abort();
  await assert.rejects(call, { code: "cancelled" });
  await Promise.all(provider.heard.map(({ hungUp }) => hungUp));
  assert.deepEqual(journalsIn(repl.root)[0].events.Terminated.reason, { Error: { message: "caller cancelled" } });
});

Deno.test("no answer is made up from a bad reply, and no redirect is followed", async () => {
  let followed = false;
  await using other = await loopback(() => Response.json(followed = true));
  const replies = [
    new Response("<html>"),
    Response.json({ choices: [] }),
    Response.json({ choices: [{ message: { content: 5 } }] }),
    { text: "no", finish: "content_filter" },
    "x".repeat(5 * 2 ** 20),
    Response.redirect(other.url, 307),
  ];
  await using provider = await mockProvider((_, i) => replies[i]);
  await using repl = await scratchSession(provider.files());
  for (const _ of replies) await assert.rejects(repl.run('llm_call("a")'), { code: "provider" });
  assert(!followed);
});

Deno.test("a key that a provider sends back reaches no output, journal or snapshot", async () => {
  await using provider = await mockProvider((_, i) =>
    i === 0 ? Response.json({ error: { message: `bad ${KEY}` } }, { status: 401 }) : `it is ${KEY}`
  );
  await using repl = await scratchSession({ ...provider.files(withKey("openai")), ...DOT_ENV });
  await assert.rejects(repl.run('llm_call("a")'), /401 bad \[secret\]/);
  assert.match(await repl.run('let r = reason("s", "u")'), /it is \[secret\]/);
  await assert.rejects(repl.run(":snapshot s"), /"r": it holds a secret/);
  const files = readdirSync(join(repl.root, ".symbiont"), { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.jsonl?$/.test(name)
  );
  assert.equal(files.length, 2);
  for (const text of [await repl.run(":monitor traces"), ...files.map((name) => repl.read(`.symbiont/${name}`))]) {
    assert(!text.includes(KEY));
  }
});

Deno.test("returns gives a checked value, and asks again a bounded number of times", async () => {
  const replies = [
    "Sure!",
    '{"title": 1}',
    'Here:\n```json\n{"extra": 0, "tags": ["a"], "title": "t"}\n```',
    '[{"title": "u", "tags": []}]',
  ];
  await using provider = await mockProvider((_, i) => replies[i] ?? "{}");
  await using repl = await scratchSession(provider.files());
  await repl.run("struct Ticket { title: string, tags: list<string>, due: integer? }");
  assert.equal(await repl.run('llm_call({prompt: "p", returns: Ticket})'), '{title: "t", tags: ["a"], due: null}');
  assert.match(provider.heard[0].system!, /"required":\["title","tags"\]/);
  assert.deepEqual(provider.heard[0].body.response_format.json_schema.schema.required, ["title", "tags", "due"]);
  assert.match(provider.heard[2].user, /"title" is an integer, not string/);
  assert.equal(await repl.run('llm_call("p", {returns: [Ticket]})'), '[{title: "u", tags: [], due: null}]');
  await assert.rejects(
    repl.run('llm_call("p", {returns: Ticket})'),
    /no Ticket in 3 attempts: .* without the field "title"/,
  );
  await assert.rejects(repl.run('llm_call("p", {returns: "Tiket"})'), { message: /not declared/, hint: /Ticket/ });
  assert.equal(provider.heard.length, 7);
});

Deno.test("one token budget covers an input's nested and parallel calls, and each input has its own", async () => {
  await using provider = await mockProvider(() => ({ text: "x", tokens: 100 }));
  await using repl = await scratchSession(provider.files("[limits]\ntokens = 300"));
  await repl.run(
    'agent A {}; behavior Many { steps { return parallel_map(range(20), n => chain(["p"]), limit: 20) } }',
  );
  await repl.run(":agent start A");
  await assert.rejects(repl.run(":agent execute A Many"), { code: "limit", message: /^Token budget of 300 exceeded/ });
  assert.equal(provider.heard.length, 3);
  await repl.run('llm_call("p")');
  assert.match(await repl.run(":monitor stats"), /Tokens of A: 300\n {2}Tokens of <prompt>: 100$/);
});
