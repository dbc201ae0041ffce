import assert from "node:assert/strict";
import { mockProvider } from "../support/provider.ts";
import { withTools } from "../support/tools.ts";

const SECRET = "figs-and-pears-4711";

Deno.test("no secret reaches a model in an attachment, a function's result or a thread", async () => {
  await using model = await mockProvider((_, index) => index ? "Done" : { calls: [["give", {}], ["fail", {}]] });
  await using repl = await withTools({
    "symbiont.toml": `${model.files()["symbiont.toml"]}\n[secrets]\n"$KEY" = "PAY_KEY"`,
    ".env": `PAY_KEY=${SECRET}`,
    "a.pdf": `%PDF-1.4\n(${SECRET})`,
  });
  await repl.run('function give() { return {key: $KEY} }\nfunction fail() { throw "Bad " + $KEY }');
  await repl.run('reason("s", "u", {tools: [give, fail], thread: "t"})');
  await assert.rejects(repl.run('llm_call("x", {attach: ["a.pdf"]})'), /would give away the secret PAY_KEY/);
  await assert.rejects(repl.run('llm_call($KEY, {thread: "t"})'), /would give away the secret PAY_KEY/);
  await repl.run('llm_call("Go on", {thread: "t"})');
  const sent = model.heard.map(({ body }) => JSON.stringify(body));
  assert.deepEqual(sent.map((text) => [text.includes(SECRET), text.split("[secret]").length - 1]), [
    [false, 0],
    [false, 2],
    [false, 2],
  ]);
});
