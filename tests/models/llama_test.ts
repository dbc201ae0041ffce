/** These prove the wires against a real server. They say nothing of the quality of answers. */

import assert from "node:assert/strict";
import { llamaServer, NO_LLAMA } from "../support/llama.ts";
import { scratchSession, watching } from "../support/project.ts";
import { journalsIn, type Json, loopback } from "../support/provider.ts";

const DECLARATIONS = `
struct Place { city: string, n: integer }
function lamp(on: boolean) { print("lamp", on); "The lamp is lit" }`;

Deno.test({ name: "llama-server", ignore: NO_LLAMA }, async (t) => {
  await using llama = await llamaServer();

  for (const wire of ["chat", "responses", "anthropic"]) {
    for (const isStreamed of [false, true]) {
      await t.step(`${wire}, ${isStreamed ? "streamed" : "whole"}: plain, typed, cut off and with a tool`, async () => {
        const sent: Json[] = [];
        await using tap = await loopback(async (request) => {
          const body = await request.text();
          sent.push(JSON.parse(body));
          const answer = await fetch(llama.url + new URL(request.url).pathname, { method: "POST", body });
          const headers = { "content-type": answer.headers.get("content-type")! };
          return new Response(answer.body, { status: answer.status, headers });
        });
        const config = `[provider]\nbase_url = "${tap.url}/v1"\nmodel = "tiny"\nwire = "${wire}"\nretries = 0`;
        await using repl = await scratchSession({ "symbiont.toml": config });
        const { streamed, options } = watching();
        const run = (input: string) => repl.run(input, isStreamed ? options : undefined);
        await run(DECLARATIONS);

        assert.equal(await run('llm_call("Hi", {system: "Be kind", thread: "t"})'), '"Hello from llama"');
        assert.deepEqual(streamed, isStreamed ? ["Hello", " from", " llama"] : []);
        assert.equal(await run('llm_call("Again", {thread: "t"})'), '"Hello from llama"');
        assert.equal(await run('llm_call("Where?", {returns: Place})'), '{city: "Oslo", n: 2}');
        assert.equal(await run('try { llm_call("Hi", {max_tokens: 2}) } catch (e) { e.partial }'), '"Hello from"');

        await run('let r = reason({prompt: "Light it", tools: [lamp], returns: Place})');
        assert.equal(
          await run("[r.termination_reason, r.iterations, r.value.city, r.cost_usd]"),
          '["Completed", 2, "Oslo", null]',
        );
        assert.deepEqual(repl.stderr, ["lamp true"]);
        assert.match(JSON.stringify(sent.at(-1)), /It is dark.*The lamp is lit/);

        assert.deepEqual(sent.map(({ stream = false }) => stream), Array(6).fill(isStreamed));
        const finished = journalsIn(repl.root).map(({ events }) => events.DirectInferenceFinished.usage);
        assert(finished.every(({ prompt_tokens, completion_tokens }) => prompt_tokens > 0 && completion_tokens > 0));
      });
    }
  }

  const direct = { "symbiont.toml": `[provider]\nbase_url = "${llama.url}/v1"\nmodel = "tiny"` };

  await t.step("the server holds the model to a schema that it would not have followed", async () => {
    await using repl = await scratchSession(direct);
    assert.match(await repl.run('llm_call("Is it?", {returns: "boolean"})'), /^(?:true|false)$/);
  });

  await t.step("an error has the server's status and words", async () => {
    await using repl = await scratchSession(direct);
    await assert.rejects(
      repl.run(`llm_call("${"x".repeat(9000)}")`),
      /answered 400 .*exceeds the available context size/,
    );
  });
});
