import assert from "node:assert/strict";
import { scratchSession } from "../support/project.ts";
import { completion, type Json, mockProvider, refusal } from "../support/provider.ts";

const ADD = "function add(n: integer = 0) { print(n); n + 1 }";
const LOOP = 'reason({prompt: "u", tools: [add], thread: "t"}).response';

const called = (id: Json, given: Json, name = "add") => ({
  id,
  type: "function",
  function: { name, arguments: given },
});
const message = (content: Json[], stop_reason = "end_turn") => Response.json({ type: "message", content, stop_reason });
const response = (...output: Json[]) => Response.json({ status: "completed", output });
const said = (text: string, more = {}) => ({
  type: "message",
  role: "assistant",
  content: [{ type: "output_text", text }],
  ...more,
});

Deno.test("chat: a turn goes back whole, with the fields that no specification has", async () => {
  const turn = {
    content: "One moment",
    reasoning_content: "I should add",
    reasoning_details: [{ type: "reasoning.encrypted", data: "e30=" }],
    tool_calls: [{ ...called("c1", '{ "n" : 1 }'), extra_content: { google: { thought_signature: "sig" } } }],
  };
  await using provider = await mockProvider((_, i) =>
    i === 0 ? completion({ ...turn, refusal: null, annotations: [] }) : "done"
  );
  await using repl = await scratchSession(provider.files());
  assert.equal(await repl.run(`${ADD}\n${LOOP}`), '"done"');
  assert.deepEqual(provider.heard[1].body.messages.slice(1), [
    { role: "assistant", ...turn },
    { role: "tool", tool_call_id: "c1", content: "2" },
  ]);
});

Deno.test("anthropic: a turn goes back whole, and to another model without its thinking", async () => {
  const blocks = [
    { type: "thinking", thinking: "", signature: "sig" },
    { type: "redacted_thinking", data: "e30=" },
    { type: "tool_use", id: "c1", name: "add", input: { n: 1 }, caller: { type: "direct" } },
    { type: "text", text: "And" },
    { type: "tool_use", id: "c2", name: "add", input: { n: 2 } },
  ];
  await using provider = await mockProvider((_, i) => i === 0 ? message(blocks, "tool_use") : "done");
  await using repl = await scratchSession(provider.files('wire = "anthropic"\n[models.other]\nwire = "chat"'));
  assert.equal(await repl.run(`${ADD}\n${LOOP}`), '"done"');
  assert.deepEqual(provider.heard[1].body.messages.slice(1), [
    { role: "assistant", content: blocks },
    { role: "user", content: [1, 2].map((n) => ({ type: "tool_result", tool_use_id: `c${n}`, content: `${n + 1}` })) },
  ]);
  await repl.run('llm_call("v", {thread: "t", model: "other"})');
  assert.deepEqual(provider.heard[2].body.messages[1], {
    role: "assistant",
    content: "And",
    tool_calls: [called("c1", '{"n":1}'), called("c2", '{"n":2}')],
  });
});

Deno.test("responses: a turn goes back whole, nothing is stored, and commentary is not the answer", async () => {
  const items = [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "e30=" },
    said("One moment", { id: "msg_1", phase: "commentary" }),
    { type: "function_call", id: "fc_1", call_id: "c1", name: "add", arguments: '{"n":1}' },
  ];
  await using provider = await mockProvider((_, i) =>
    i === 0
      ? response(...items)
      : response(said("Nearly", { phase: "commentary" }), said("done", { phase: "final_answer" }))
  );
  await using repl = await scratchSession(provider.files('wire = "responses"'));
  assert.equal(await repl.run(`${ADD}\n${LOOP}`), '"done"');
  const { path, body: { input, store, include } } = provider.heard[1];
  assert.deepEqual([path, store, include], ["/v1/responses", false, ["reasoning.encrypted_content"]]);
  assert.deepEqual(input.slice(1), [...items, { type: "function_call_output", call_id: "c1", output: "2" }]);
});

Deno.test("reasoning that is bound to another system prompt is left out from then on, and later reasoning is not", async () => {
  await using provider = await mockProvider(({ body, system }, i) => {
    const blocks = body.messages.flatMap(({ content }: Json) => content);
    if (blocks.some(({ signature = system }: Json) => signature !== system)) {
      return refusal(400, {
        message: "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
      });
    }
    return message([{ type: "thinking", thinking: `thought ${i}`, signature: system }, { type: "text", text: "ok" }]);
  });
  await using repl = await scratchSession(provider.files('wire = "anthropic"'));
  for (const system of "aabb") await repl.run(`llm_call("u", {system: "${system}", thread: "t"})`);
  for (const system of "aa") await repl.run(`llm_call("u", {system: "${system}", thread: "other"})`);
  const thoughts = provider.heard.map(({ body }) => JSON.stringify(body).match(/(?<=thought )\d/g)?.join("") ?? "");
  assert.deepEqual(thoughts, ["", "0", "01", "", "3", "", "5"]);
});

Deno.test("calls are taken as servers send them, and only what would be refused is mended", async () => {
  const tool_calls = [
    called(undefined, { n: 1 }),
    called("same", ""),
    called("same", null),
    called("", "null"),
    called("broken", '{"n": '),
    called("odd", "{}", "add<|channel|>commentary"),
    called("half", '{"n": "\\ud83d"}'),
  ];
  await using provider = await mockProvider((_, i) => i === 0 ? completion({ content: "\ud83d", tool_calls }) : "done");
  await using repl = await scratchSession(provider.files());
  assert.equal(await repl.run(`${ADD}\n${LOOP}`), '"done"');
  assert.deepEqual(repl.stderr, ["1", "0", "0", "0"]);
  const [, turn, ...results] = provider.heard[1].body.messages;
  const ids = turn.tool_calls.map(({ id }: Json) => id);
  assert.deepEqual(results.map(({ tool_call_id }: Json) => tool_call_id), [...new Set(ids.filter(Boolean))]);
  assert.deepEqual(
    turn.tool_calls.map((call: Json) => JSON.parse(call.function.arguments)),
    [{ n: 1 }, {}, {}, {}, { invalid_arguments: '{"n": ' }, {}, { n: "\uFFFD" }],
  );
  assert.match(turn.tool_calls[5].function.name, /^[\w-]{1,64}$/);
  assert.match(results[5].content, /There is no tool/);
  assert.equal(turn.content, "\uFFFD");
});

Deno.test("a 64-bit integer among the arguments arrives exactly, and goes back so", async () => {
  const reply = '{"content": [{"type": "tool_use", "id": "c", "name": "add", "input": {"n": 9007199254740993}}]}';
  await using provider = await mockProvider((_, i) => i === 0 ? new Response(reply) : "done");
  await using repl = await scratchSession(provider.files('wire = "anthropic"'));
  await repl.run(`${ADD}\n${LOOP}`);
  assert.deepEqual(repl.stderr, ["9007199254740993"]);
  assert.equal(typeof provider.heard[1].body.messages[1].content[0].input.n, "number");
});

Deno.test("each wire gets the schema, and images and PDFs, in its own form", async () => {
  const answer = '{"answer": [1, 2]}';
  await using provider = await mockProvider(({ path }) => path === "/v1/responses" ? response(said(answer)) : answer);
  await using repl = await scratchSession({
    ...provider.files(
      '[models.responses]\nwire = "responses"\n[models.anthropic]\nwire = "anthropic"\noptions.output_config.effort = "low"',
    ),
    "a.gif": "GIF89a",
    "b.pdf": "%PDF-1",
  });
  for (const model of ["mock", "responses", "anthropic"]) {
    assert.equal(
      await repl.run(`llm_call("u", {model: "${model}", returns: "list<integer>", attach: ["a.gif", "b.pdf"]})`),
      "[1, 2]",
    );
  }
  const [chat, responses, anthropic] = provider.heard;
  const properties = { answer: { type: "array", items: { type: "integer" } } };
  const schema = { type: "object", properties, required: ["answer"], additionalProperties: false };
  const named = { name: "answer", schema, strict: true };
  assert.deepEqual(chat.body.response_format, { type: "json_schema", json_schema: named });
  assert.deepEqual(responses.body.text, { format: { type: "json_schema", ...named } });
  assert.deepEqual(anthropic.body.output_config, { effort: "low", format: { type: "json_schema", schema } });

  const [gif, pdf] = [btoa("GIF89a"), btoa("%PDF-1")];
  const [url, file] = [`data:image/gif;base64,${gif}`, {
    filename: "b.pdf",
    file_data: `data:application/pdf;base64,${pdf}`,
  }];
  assert.deepEqual(chat.user, [{ type: "image_url", image_url: { url } }, { type: "file", file }, {
    type: "text",
    text: "u",
  }]);
  assert.deepEqual(responses.user, [
    { type: "input_image", image_url: url, detail: "auto" },
    { type: "input_file", ...file },
    { type: "input_text", text: "u" },
  ]);
  assert.deepEqual(anthropic.user, [
    { type: "image", source: { type: "base64", media_type: "image/gif", data: gif } },
    { type: "document", title: "b.pdf", source: { type: "base64", media_type: "application/pdf", data: pdf } },
    { type: "text", text: "u" },
  ]);
});

Deno.test("beside tools, a server that imitates a provider gets the schema only once an answer has missed it", async () => {
  await using provider = await mockProvider((_, i) => i === 0 ? "Two, I think" : "2");
  await using repl = await scratchSession(provider.files());
  assert.equal(await repl.run(`${ADD}\nreason({prompt: "u", tools: [add], returns: "integer"}).value`), "2");
  assert.deepEqual(provider.heard.map(({ body }) => body.response_format?.type), [undefined, "json_schema"]);
});

Deno.test("context_tokens bounds each request: old results are shortened, and no call is dropped", async () => {
  await using provider = await mockProvider((_, i) => i < 3 ? { calls: [["dump", {}]] } : "done");
  await using repl = await scratchSession(provider.files("context_tokens = 3000"));
  await repl.run(`function dump() { "${"x".repeat(3300)}" }`);
  assert.equal(await repl.run('reason({prompt: "u", tools: [dump]}).response'), '"done"');
  const { messages, max_tokens } = provider.heard[3].body;
  const results = messages.filter(({ role }: Json) => role === "tool").map(({ content }: Json) =>
    content.includes("[Shortened")
  );
  assert.deepEqual([results, messages.length], [[true, false, false], 7]);
  assert(max_tokens >= 3000 / 8 && max_tokens < 1000);
  await assert.rejects(repl.run("llm_call(dump() + dump() + dump())"), {
    code: "limit",
    message: /has room for 2,625/,
  });
  assert.equal(provider.heard.length, 4);
});
