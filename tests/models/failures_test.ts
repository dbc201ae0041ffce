import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { scratchSession } from "../support/project.ts";
import { completion, journalsIn, type Json, mockProvider, refusal } from "../support/provider.ts";

const CAUGHT = 'try { llm_call("u") } catch (e) { [e.status ?? null, e.partial ?? null, e.message] }';
const TYPED = 'struct N { n: integer }\nllm_call("u", {returns: N})';

Deno.test("a parameter of symbi's that is refused is dropped or swapped, and that is remembered for the model", async () => {
  await using provider = await mockProvider(({ body }) => {
    if ("max_tokens" in body) {
      return refusal(400, { message: "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead." });
    }
    if (body.max_completion_tokens > 8192) {
      return refusal(400, {
        message: "max_tokens is too large: 16384. This model supports at most 8192 completion tokens",
      });
    }
    if ("temperature" in body) return refusal(400, { message: "Unsupported value", param: "temperature" });
    if (body.response_format?.type === "json_schema") {
      return refusal(422, { message: "This response_format type is unavailable" });
    }
    return '{"n": 1}';
  });
  await using repl = await scratchSession(provider.files());
  assert.equal(await repl.run(TYPED), "{n: 1}");
  const { messages: _, ...settled } = provider.heard[4].body;
  assert.deepEqual(settled, { model: "mock", max_completion_tokens: 8192, response_format: { type: "json_object" } });
  assert.equal(journalsIn(repl.root)[0].kinds.filter((kind) => kind === "DirectInferenceRequested").length, 5);
  await repl.run(TYPED);
  assert.equal(provider.heard.length, 6);

  await assert.rejects(repl.run('llm_call("u", {temperature: 0.5})'), /answered 400 Unsupported value/);
  await assert.rejects(repl.run('llm_call("u", {max_tokens: 9000})'), /answered 400 max_tokens is too large/);
  await repl.run('llm_call("u", {model: "another"})');
  assert.deepEqual([provider.heard[8].body.max_tokens, provider.heard[8].body.temperature], [16384, 0.3]);
});

Deno.test("what is refused for the sake of one request is not remembered", async () => {
  const refusals = [
    "Invalid schema for response_format 'answer'",
    "This model's maximum context length is 32768 tokens, and you requested 20000 in the messages, 16384 in the completion",
  ];
  await using provider = await mockProvider((_, i) => i < 2 ? refusal(400, { message: refusals[i] }) : '{"n": 1}');
  await using repl = await scratchSession(provider.files());
  await repl.run(TYPED);
  await repl.run(TYPED);
  assert.deepEqual(provider.heard.slice(2).map(({ body }) => [body.response_format.type, body.max_tokens]), [
    ["json_object", 4096],
    ["json_schema", 16384],
  ]);
});

Deno.test("a server that refuses whatever is tried gets a bounded number of attempts", async () => {
  await using provider = await mockProvider(() =>
    refusal(400, { message: "Bad temperature, max_tokens, response_format" })
  );
  await using repl = await scratchSession(provider.files());
  await assert.rejects(repl.run(TYPED), /answered 400 Bad/);
  assert.equal(provider.heard.length, 5);
});

Deno.test("a field that a server sends, but will not take back, is left out", async () => {
  await using provider = await mockProvider(({ body }) =>
    body.messages.some((message: Json) => "reasoning" in message)
      ? refusal(400, { message: "property 'reasoning' is unsupported" })
      : completion({ content: "ok", reasoning: "Hm" })
  );
  await using repl = await scratchSession(provider.files());
  for (let i = 0; i < 3; i++) assert.equal(await repl.run('llm_call("u", {thread: "t"})'), '"ok"');
  assert.equal(provider.heard.length, 4);
});

Deno.test("a 408 is tried again and spent credit is not, and an error has the status and the provider's words", async () => {
  const replies = [
    refusal(408, { message: "Too slow" }),
    refusal(429, { message: "You exceeded your current quota", code: "insufficient_quota" }),
    refusal(402, { message: "Pay up" }),
    refusal(400, { message: "Your credit balance is too low" }),
    refusal(403, { message: "Provider returned error", metadata: { raw: "Not in your region" } }),
    new Response("No such page", { status: 404 }),
  ];
  await using provider = await mockProvider((_, i) => replies[i]);
  await using repl = await scratchSession(provider.files());
  for (
    const words of [
      "429 You exceeded your current quota",
      "402 Pay up",
      "400 Your credit balance is too low",
      "403 Provider returned error: Not in your region",
      "404 No such page",
    ]
  ) {
    assert.equal(
      await repl.run(CAUGHT),
      `[${parseInt(words)}, null, "The provider at ${provider.host} answered ${words}"]`,
    );
  }
});

Deno.test("a connection that is reset, before the reply or within it, is tried again", async () => {
  let attempts = 0;
  const server = createServer((incoming, outgoing) =>
    incoming.resume().on("end", async () => {
      if (++attempts === 1) outgoing.destroy();
      else if (attempts === 2) outgoing.writeHead(200, { "content-length": 99 }).write("{", () => outgoing.destroy());
      else outgoing.end(await completion({ content: "ok" }).text());
    })
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  await using _ = { [Symbol.asyncDispose]: async () => void await once(server.close(), "close") };
  const { port } = server.address() as AddressInfo;
  await using repl = await scratchSession({ "symbiont.toml": `provider.base_url = "http://127.0.0.1:${port}/v1"` });
  assert.deepEqual([await repl.run('llm_call("u")'), attempts], ['"ok"', 3]);
});

Deno.test("on each wire, a reply that was cut off, failed or only reasoned is an error with what there was", async () => {
  const text = (type: string) => [{ type, text: "12" }];
  const output = [{ type: "message", content: text("output_text") }];
  const cases: [string, Response, RegExp][] = [
    ["chat", completion({ content: "<think>Hm</think>12" }, "length"), /"12", "The reply was cut off/],
    ["chat", completion({ content: "12" }, "error"), /"12", .*ended with/],
    [
      "chat",
      completion({ content: "12" }, "stop", { error: { message: "Upstream died" } }),
      /200, "12", .*Upstream died/,
    ],
    ["chat", completion({ content: "12" }, "stop", { usage: { total_tokens: 999 } }), /"12", "The reply was cut off/],
    ["chat", completion({ content: "<think>12" }), /"", "The model replied with neither/],
    ["anthropic", Response.json({ content: text("text"), stop_reason: "max_tokens" }), /"12", "The reply was cut off/],
    [
      "anthropic",
      Response.json({ content: [{ type: "thinking", thinking: "12" }], stop_reason: "end_turn" }),
      /neither/,
    ],
    [
      "anthropic",
      Response.json({ content: [], stop_reason: "refusal", stop_details: { explanation: "No" } }),
      /refused to answer: No/,
    ],
    ["responses", Response.json({ output, status: "incomplete" }), /"12", "The reply was cut off/],
    ["responses", Response.json({ output, status: "failed", error: { message: "Died" } }), /"12", .*Died/],
    ["responses", Response.json({ output: [{ type: "reasoning", content: text("reasoning_text") }] }), /neither/],
  ];
  await using provider = await mockProvider((_, i) => cases[i][1]);
  const tables = ["chat", "anthropic", "responses"].map((wire) => `[models.${wire}]\nwire = "${wire}"`);
  await using repl = await scratchSession(provider.files(["context_tokens = 999", ...tables].join("\n")));
  for (const [wire, , expected] of cases) {
    assert.match(await repl.run(CAUGHT.replace('"u"', `"u", {model: "${wire}", returns: "integer"}`)), expected);
  }
});
