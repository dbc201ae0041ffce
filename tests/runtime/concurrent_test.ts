/** Random concurrent programs. `SEED=1 RUNS=2000 deno task test --filter "random concurrent"` searches for longer. */

import assert from "node:assert/strict";
import * as fc from "fast-check";
import { processMachine } from "../../lib/bridge/machine.ts";
import { openProject } from "../../lib/project/project.ts";
import { replay } from "../../lib/session/replay.ts";
import { showResult } from "../../lib/session/result.ts";
import { runs } from "../support/arbitrary.ts";
import { isAlive, NO_PS } from "../support/process.ts";
import { scratchSession } from "../support/project.ts";
import { manifest, mockProvider, PERMIT_ALL } from "../support/provider.ts";

const milliseconds = fc.constantFrom(1, 3, 10, 30);

/** Expressions that may use the agents that are named. `seen` makes the order of the tasks part of the result. */
function expressions(agents: string[]) {
  const to = fc.constantFrom(...[...agents, "helper"].map((name) => `"${name}"`));
  const letter = to.map((name) => `{agent: ${name}, message: "m"}`);
  return fc.letrec<{ any: string }>((tie) => ({
    any: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      fc.oneof(
        fc.constantFrom("random()", 'llm_call("q")', "nap().raw_output", "fail()", "compute(60000)", "compute(900000)"),
        milliseconds.map((ms) => `sleep(${ms}ms)`),
        fc.nat(9).map((n) => `ask(spawn_agent("own", "s${n}"), "m")`),
        fc.tuple(fc.constantFrom("ask", "send_to"), to).map(([send, name]) => `${send}(${name}, "m")`),
        fc.tuple(to, milliseconds).map(([name, ms]) => `delegate({agent: ${name}, message: "m", timeout: ${ms}ms})`),
        fc.tuple(fc.constantFrom("race", "parallel"), letter, letter).map(([all, ...both]) => `${all}([${both}])`),
      ),
      fc.tuple(tie("any"), tie("any")).map((both) => `[${both}]`),
      tie("any").map((inner) => `attempt(() => ${inner})`),
      fc.array(tie("any"), { minLength: 2, maxLength: 3 }).map((all) =>
        `parallel_map([${all.map((each) => `() => ${each}`)}], (f, i) => [f(), len(push(seen, i))])`
      ),
    ),
  })).any;
}

const PRELUDE = `let seen = []
  function fail() { throw "failed" }
  function compute(n) { for i in range(n) {}; n }
  function attempt(f) { try { return f() } catch (e) { return e.message } }
  spawn_agent("helper", "s")`;

const program = fc.record({
  agents: fc.tuple(expressions([]), expressions(["a"]), milliseconds).map(([a, b, ms]) =>
    `agent a(m) { with { return ${a} } }\nagent b(m) { with timeout = ${ms}ms { return ${b} } }`
  ),
  inputs: fc.array(
    fc.record({
      text: expressions(["a", "b"]),
      overlaps: fc.boolean(),
      cancelAfter: fc.option(milliseconds, { freq: 2 }),
    }),
    { minLength: 1, maxLength: 4 },
  ),
});

Deno.test("random concurrent programs replay, and leave nothing running", { ignore: NO_PS }, async () => {
  await using provider = await mockProvider((_heard, i) =>
    new Promise((resolve) => setTimeout(resolve, i * 7 % 11, `reply ${i}`))
  );
  const mark = String(600 + Math.random());
  const files = {
    ...provider.files(),
    ...PERMIT_ALL,
    ...manifest("nap", '[command]\ntemplate = "sh nap.sh"'),
    "nap.sh": `sleep ${mark} >/dev/null 2>&1 & sleep 0.02; date +%N`,
  };
  const statuses = new Set<string>();

  await fc.assert(
    fc.asyncProperty(program, async ({ agents, inputs }) => {
      await using repl = await scratchSession(files);
      for (const input of [PRELUDE, agents, ":record on r.jsonl"]) await repl.run(input);
      const started = [];
      for (const { text, overlaps, cancelAfter } of inputs) {
        const run = repl.session.start(`[${text}, seen]`, showResult, { cooperative: true });
        const timer = cancelAfter ? setTimeout(() => run.cancel(), cancelAfter) : undefined;
        const ended = run.result.catch(({ code, message }) => assert.notEqual(code, "internal", message));
        started.push({ run, count: ended.then(() => (clearTimeout(timer), run.events.count)) });
        if (!overlaps) await ended;
      }
      await repl.session.close();

      for (const { run, count } of started) {
        statuses.add(run.status);
        assert.equal(run.events.count, await count, "A task went on after its run had ended");
        const types = (await Array.fromAsync(run.events)).map(({ type }) => type);
        assert.equal(
          types.filter((type) => type === "RunStarted").length,
          types.filter((type) => type === "RunEnded").length,
        );
        assert.deepEqual(run.budget.live, { tasks: 0, runs: 0 });
      }
      assert(!isAlive(mark));

      const options = { project: await openProject(repl.root), machine: processMachine(), writeLine() {} };
      const { difference, compared, unused } = await replay(repl.read("r.jsonl"), options);
      assert.deepEqual({ difference, compared, unused }, {
        difference: undefined,
        compared: inputs.length,
        unused: [],
      });
    }),
    { ...runs(60), endOnFailure: true },
  );
  assert.deepEqual([...statuses].sort(), ["cancelled", "completed", "failed"]);
});
