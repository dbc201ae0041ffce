import assert from "node:assert/strict";
import { symbi } from "../support/process.ts";
import { scratchSession } from "../support/project.ts";
import { type Heard, type Json, mockProvider, never, PERMIT_ALL, TOUCH } from "../support/provider.ts";

const said = ({ body }: Heard) => body.messages.map(({ content }: Json) => content ?? "(call)").join(" | ");

Deno.test("a thread carries on for its caller and key, one call at a time, until :clear", async () => {
  await using provider = await mockProvider(({ user }) => user === "fail" ? "" : user.toUpperCase());
  await using repl = await scratchSession(provider.files());
  const after = async (input: string) => (await repl.run(input), said(provider.heard.at(-1)!));
  await repl.run('agent a(text) { with { llm_call(text, {thread: "t"}) } }');
  assert.equal(await after('parallel_map(["a", "b"], x => llm_call(x, {thread: "t", system: "s"}))'), "s | a | A | b");
  await assert.rejects(repl.run('llm_call("fail", {thread: "t"})'));
  assert.equal(await after('reason({prompt: "c", thread: "t"})'), "a | A | b | B | c");
  assert.equal(await after('llm_call("d", {thread: "other"})'), "d");
  assert.equal(await after('a("e"); a("f")'), "e | E | f");

  for (const input of [":record on r.jsonl", 'llm_call("g", {thread: "t"})', ":record off"]) await repl.run(input);
  assert.equal(symbi(repl.root, ["replay", "r.jsonl"]).status, 0);
  await repl.run(":clear");
  assert.equal(await after('llm_call("h", {thread: "t"})'), "h");
});

Deno.test("a thread keeps the calls of a loop that was stopped", async () => {
  const operator = new AbortController();
  await using provider = await mockProvider((_, i) =>
    i === 0 ? { calls: [["touch", {}]] } : i === 1 ? (operator.abort(), never()) : "ok"
  );
  await using repl = await scratchSession({ ...provider.files(), ...TOUCH, ...PERMIT_ALL });
  await assert.rejects(repl.run('reason({prompt: "pay", thread: "t"})', { signal: operator.signal }), /Cancelled/);
  await repl.run('reason({prompt: "go on", thread: "t"})');
  assert.equal(said(provider.heard[2]), "pay | (call) | (No output) | go on");
});

Deno.test("a tool that uses its own loop's thread is refused, and does not wait for ever", async () => {
  await using provider = await mockProvider((_, i) => i === 0 ? { calls: [["inner", {}]] } : "ok");
  await using repl = await scratchSession(provider.files());
  await repl.run(
    'function inner() { llm_call("x", {thread: "t"}) }\nreason({prompt: "p", thread: "t", tools: [inner]})',
  );
  assert.match(provider.heard[1].user, /The thread "t" is waiting for this call/);
});

Deno.test("an attachment is a read, and must be an image or a PDF", async () => {
  await using provider = await mockProvider(() => "ok");
  await using repl = await scratchSession({ ...provider.files(), "a.png": "%PDF-1.7", "b.png": "text", ".env": "A=b" });
  await repl.run('llm_call("q", {attach: ["a.png"]})');
  assert.match(JSON.stringify(provider.heard[0].body), /application\/pdf;base64,JVBERi0xLjc=/);
  await assert.rejects(repl.run('llm_call("q", {attach: ["b.png"]})'), /it is no PNG/);
  await assert.rejects(repl.run('reason({prompt: "q", attach: [".env"]})'), { code: "policy" });
  await assert.rejects(repl.run('agent a() { with { llm_call("q", {attach: "a.png"}) } }; a()'), {
    code: "capability",
  });
  assert.equal(provider.heard.length, 1);
});
