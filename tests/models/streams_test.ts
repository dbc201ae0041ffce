import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LiveText } from "../../lib/bridge/models/live_text.ts";
import { withoutThinking } from "../../lib/bridge/models/thinking.ts";
import { runs } from "../support/arbitrary.ts";
import { scratchSession, watching } from "../support/project.ts";
import { eventStream, journalsIn, type Json, mockProvider, refusal } from "../support/provider.ts";

const chunk = (delta: Json, finish_reason: string | null = null) => ({ choices: [{ delta, finish_reason }] });
const words = (...pieces: string[]) =>
  eventStream(...pieces.map((content) => chunk({ content })), chunk({}, "stop"), "[DONE]");
const LOOP = 'function add(n: integer) { print(n); n + 1 }\nreason({prompt: "u", tools: [add]}).response';

Deno.test("a reply streams only to someone who watches, also from an agent, and after its attempt is journaled", async () => {
  const journaled: string[] = [];
  await using provider = await mockProvider(({ body }) => {
    journaled.push(journalsIn(repl.root).at(-1)!.kinds.at(-1)!);
    return body.stream ? words("<thi", "nk>Hm</think>\nOs", "lo") : "Oslo";
  });
  await using repl = await scratchSession(provider.files());
  const { streamed, options } = watching();
  assert.equal(await repl.run('llm_call("u")'), '"Oslo"');
  assert.equal(await repl.run('agent guide() { return llm_call("u") }\nguide()', options), '"Oslo"');
  assert.deepEqual(provider.heard.map(({ body }) => body.stream), [undefined, true]);
  assert.deepEqual(streamed, ["Os", "lo"]);
  assert.deepEqual(journaled, Array(2).fill("DirectInferenceRequested"));
});

Deno.test("chat: chunks come together into the turn that would have come whole", async () => {
  const piece = (call: Json) => chunk({ tool_calls: [call] });
  const detail = (fields: Json) => chunk({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
  const first = eventStream(
    chunk({ role: "assistant", content: null, reasoning_content: "I sh" }),
    chunk({ reasoning_content: "ould" }),
    ...[{ text: "a" }, { text: "b" }, { signature: "sig" }].map(detail),
    piece({ index: 0, id: "c1", function: { name: "add", arguments: '{"n"' }, extra: "kept" }),
    piece({ index: 1, id: "c2", function: { name: "add", arguments: '{"n":2}' } }),
    piece({ index: 0, function: { arguments: ":1}" } }),
    piece({ index: 1, id: "c3", function: { name: "add", arguments: '{"n":3}' } }),
    chunk({}, "tool_calls"),
    { choices: [], usage: { prompt_tokens: 30, completion_tokens: 12 } },
    "[DONE]",
  );
  await using provider = await mockProvider((_, i) => i === 0 ? first : "done");
  await using repl = await scratchSession(provider.files());
  assert.equal(await repl.run(LOOP, watching().options), '"done"');
  const call = (n: number) => ({ id: `c${n}`, type: "function", function: { name: "add", arguments: `{"n":${n}}` } });
  assert.deepEqual(provider.heard[1].body.messages[1], {
    role: "assistant",
    content: null,
    reasoning_content: "I should",
    reasoning_details: [{ type: "reasoning.text", index: 0, text: "ab", signature: "sig" }],
    tool_calls: [{ ...call(1), extra: "kept" }, call(2), call(3)],
  });
  assert.match(await repl.run(":monitor stats"), /Tokens of <prompt>: 52/);
});

Deno.test("anthropic: events come together into the turn that would have come whole", async () => {
  const block = (index: number, content_block: Json, ...deltas: Json[]) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  ];
  const first = eventStream(
    { type: "message_start", message: { usage: { input_tokens: 5, cache_read_input_tokens: 20, output_tokens: 1 } } },
    { type: "ping" },
    ...block(0, { type: "thinking", thinking: "", signature: "" }, { thinking: "H" }, { thinking: "m" }, {
      signature: "sig",
    }),
    ...block(1, { type: "tool_use", id: "c1", name: "add", input: {} }, { partial_json: '{"n"' }, {
      partial_json: ":1}",
    }),
    { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { input_tokens: null, output_tokens: 17 } },
    { type: "message_stop" },
  );
  await using provider = await mockProvider((_, i) => i === 0 ? first : "done");
  await using repl = await scratchSession(provider.files('wire = "anthropic"'));
  assert.equal(await repl.run(LOOP, watching().options), '"done"');
  assert.deepEqual(provider.heard[1].body.messages[1].content, [
    { type: "thinking", thinking: "Hm", signature: "sig" },
    { type: "tool_use", id: "c1", name: "add", input: { n: 1 } },
  ]);
  assert.match(await repl.run(":monitor stats"), /Tokens of <prompt>: 52/);
});

Deno.test("on each wire, a stream that stops short or fails is an error with what there was", async () => {
  const openings = {
    chat: chunk({ content: "12" }),
    anthropic: { type: "content_block_start", index: 0, content_block: { type: "text", text: "12" } },
    responses: { type: "response.output_text.delta", delta: "12" },
  };
  for (const [wire, opening] of Object.entries(openings)) {
    const endings = [[], [{ type: "error", error: { message: "Died" } }], ...wire === "chat" ? [["{"]] : []];
    await using provider = await mockProvider((_, i) => eventStream(opening, ...endings[i]));
    await using repl = await scratchSession(provider.files(`wire = "${wire}"\nretries = 0`));
    for (const i of endings.keys()) {
      const message = [/broke off/, /with an error: Died/, /not a JSON object/][i];
      await assert.rejects(repl.run('llm_call("u")', watching().options), (error: Json) => {
        assert.match(error.message, message);
        return error.fields.partial === "12";
      });
    }
  }
});

Deno.test("a server that refuses to stream is asked for the whole reply", async () => {
  await using provider = await mockProvider(({ body }) => {
    if (body.stream_options) return refusal(400, { message: "Unknown field: stream_options" });
    return body.stream ? refusal(400, { message: "You must be verified to stream this model" }) : "Oslo";
  });
  await using repl = await scratchSession(provider.files());
  const { streamed, options } = watching();
  assert.deepEqual([await repl.run('llm_call("u")', options), streamed], ['"Oslo"', ["Oslo"]]);
});

Deno.test("however a reply is divided, what is shown is the same, with no thinking and no secret", () => {
  const secret = "sk-abc-sk-1";
  const environment = { texts: [secret], mask: (text: string) => text.replaceAll(secret, "[secret]") };
  const parts = fc.array(fc.constantFrom("\n<think>hm</think>", "\n", " ", "a", "sk-", secret, "😀", "<t"));
  const property = fc.property(parts, fc.integer({ min: 1, max: 9 }), (parts, size) => {
    const reply = parts.join("");
    const live = new LiveText(environment, (piece) => assert(piece.isWellFormed()));
    for (let at = 0; at < reply.length; at += size) live.hear(reply.slice(at, at + size));
    live.end();
    assert.equal(live.shown, environment.mask(withoutThinking(reply)));
  });
  fc.assert(property, runs(300));
});

Deno.test("thinking is taken out where a model thinks, and not where it speaks of the tag", () => {
  for (
    const reply of [" <think>a</think>\n\nOslo", "I wonder\n</think>\nOslo", "<think>a</think><think>b</think>Oslo"]
  ) {
    assert.equal(withoutThinking(reply), "Oslo");
  }
  for (const reply of ["Write `<think>` and `</think>`", '{"tag": "a</think>"}', "```\n<think>a</think>\n```"]) {
    assert.equal(withoutThinking(reply), reply);
  }
});
