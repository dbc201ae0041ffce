import assert from "node:assert/strict";
import { costOf } from "../../lib/bridge/models/prices.ts";
import { symbi } from "../support/process.ts";
import { scratchSession, watching } from "../support/project.ts";
import { completion, eventStream, mockProvider, refusal } from "../support/provider.ts";

/** $2.50 for a million tokens in, and $10 for a million out. */
const PRICED = '[models.priced]\nmodel = "gpt-4o"';

const spender = (budget: string, body: string) =>
  `agent spender() { with budget_usd = ${budget} { ${body} } }\nspender()`;

Deno.test("results and :monitor stats give tokens and cost, and no cost is made up", async () => {
  await using provider = await mockProvider(() => ({ text: "ok", tokens: 2000 }));
  await using repl = await scratchSession(provider.files(PRICED));
  const spent = (call: string) => repl.run(`let r = ${call}\n[r.total_tokens, r.cost_usd]`);
  assert.equal(await spent('reason({prompt: "u", model: "priced"})'), "[2000, 0.0125]");
  assert.match(await repl.run(":monitor stats"), /Tokens of <prompt>: 2000\n {2}Cost of <prompt>: \$0.0125$/);
  const debate = 'debate({writer_prompt: "w", critic_prompt: "c", topic: "t", rounds: 1, writer_model: "priced"';
  assert.equal(await spent(`${debate}})`), "[6000, null]");
  assert.match(await spent(`${debate}, critic_model: "priced"})`), /^\[6000, 0.0375/);
  assert.equal(await spent('chain(["a", "b"])'), "[4000, null]");
  assert.match(await repl.run(":monitor stats"), /Cost of <prompt>: at least \$0.075$/);
});

Deno.test("cached tokens cost less, and a model that anyone may serve has no price at an unknown address", () => {
  const cost = (model: string, read = 0) =>
    costOf({ name: "openai", baseUrl: "http://localhost:1/v1", model }, { input: 1e6, output: 0, read });
  assert.deepEqual([cost("gpt-4o"), cost("gpt-4o", 1e6)], [2.5, 1.25]);
  for (const model of ["llama3.2", "qwen3", "deepseek-r1", "gpt-oss-20b", "gpt-oss:120b", "gpt-oss-120b"]) {
    assert.equal(cost(model), undefined, model);
  }
});

Deno.test("what OpenRouter says that a call cost is believed", async () => {
  await using provider = await mockProvider(() =>
    completion({ content: "ok" }, "stop", { usage: { total_tokens: 9, cost: 0.5 } })
  );
  await using repl = await scratchSession({
    ...provider.files('kind = "openrouter"\napi_key_env = "K"'),
    ".env": "K=k",
  });
  assert.equal(await repl.run('reason("s", "u").cost_usd'), "0.5");
});

Deno.test("budget_usd bounds each reply and stops parallel calls, and is refused without a price", async () => {
  await using provider = await mockProvider(({ body }) =>
    completion({ content: "ok" }, "stop", {
      usage: { prompt_tokens: 5, completion_tokens: Math.min(400, body.max_tokens) },
    })
  );
  await using repl = await scratchSession(provider.files(PRICED));
  const many = 'return parallel_map(range(9), n => llm_call("u", {model: "priced"}), limit: 9)';
  await assert.rejects(repl.run(spender("0.01", many)), { code: "limit", message: /^Budget of \$0.01 exceeded/ });
  assert.deepEqual(provider.heard.map(({ body }) => body.max_tokens), [998, 596, 195]);
  await assert.rejects(
    repl.run(spender("5", 'return llm_call("u")')),
    /budget of \$5.00: the price of "mock" is not known/,
  );
  await assert.rejects(repl.run(spender('"lots"', "return 1")), /budget_usd must be a number/);
  assert.equal(provider.heard.length, 3);
});

Deno.test("a reply that breaks off is paid for out of budget_usd too", async () => {
  await using provider = await mockProvider(() => eventStream({ choices: [{ delta: { content: "x".repeat(2000) } }] }));
  await using repl = await scratchSession(provider.files(`retries = 0\n${PRICED}`));
  const stubborn = 'for i in range(9) { try { llm_call("u", {model: "priced"}) } catch (e) { print(e.code) } }';
  await repl.run(spender("0.01", stubborn));
  assert.equal(provider.heard.length, 2);
});

Deno.test("a session with a refusal, a fallback, a stream and a budget replays with no provider", async () => {
  await using provider = await mockProvider(({ body }) => {
    if ("temperature" in body) return refusal(400, { message: "No temperature" });
    if (body.model === "mock") return refusal(404, { message: "Retired" });
    return eventStream({ choices: [{ delta: { content: "ok", reasoning_content: "Hm" }, finish_reason: "stop" }] });
  });
  await using repl = await scratchSession(provider.files(`fallback = "priced"\n${PRICED}`));
  const { options } = watching();
  await repl.run(":record on day.jsonl");
  await repl.run('reason({prompt: "u", thread: "t"})', options);
  await repl.run(spender("1", 'return reason({prompt: "u", model: "priced"}).cost_usd'), options);
  await repl.run(":record off");
  const attempts = provider.heard.length;
  const { stdout, status } = symbi(repl.root, ["replay", "day.jsonl"]);
  assert.deepEqual([status, attempts, provider.heard.length], [0, 5, 5], stdout);
});
