/**
 * A kill can leave any beginning of a run's history, so each one is resumed. To search for longer:
 * `SEED=1 RUNS=500 deno task test --filter "every prefix"`.
 */

import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { Entry } from "../../lib/bridge/handlers/durable/history.ts";
import { openProject } from "../../lib/project/project.ts";
import { runs } from "../support/arbitrary.ts";
import { mockBank } from "../support/bank.ts";
import { finish } from "../support/history.ts";
import { symbiBeside } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { journalsIn, type Json, PERMIT_ALL } from "../support/provider.ts";

const milliseconds = fc.constantFrom(1, 3, 10, 30);

/** Expressions that may use the agents that are named. Each effect is told all that its task could have seen. */
function expressions(agents: string[]) {
  const agent = fc.constantFrom("quick", ...agents);
  const letter = agent.map((name) => `{agent: "${name}", message: "m"}`);
  return fc.letrec<{ any: string }>((tie) => ({
    any: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      fc.oneof(
        { weight: 3, arbitrary: fc.constant("act(seen)") },
        fc.constantFrom("random()", "uuid()", "to_json([now(), now()])", "fail()", "compute(2500000)", 'spinner("m")'),
        milliseconds.map((ms) => `sleep(${ms}ms)`),
        agent.map((name) => `${name}("m")`),
        fc.oneof(
          agent.map((name) => `send_to("${name}", "m")`),
          fc.tuple(agent, milliseconds).map(([to, ms]) => `delegate({agent: "${to}", message: "m", timeout: ${ms}ms})`),
          fc.tuple(letter, letter).map((both) => `race([${both}])`),
        ),
      ),
      fc.tuple(tie("any"), tie("any")).map(([first, second]) => `[note(${first}), ${second}]`),
      tie("any").map((inner) => `attempt(() => ${inner})`),
      fc.tuple(fc.array(tie("any"), { minLength: 2, maxLength: 4 }), fc.constantFrom(2, 8)).map(([all, limit]) =>
        `parallel_map([${all.map((each) => `() => ${each}`)}], f => note(f()), limit: ${limit})`
      ),
    ),
  })).any;
}

const programs = fc.tuple(
  expressions([]),
  expressions(["a"]),
  milliseconds,
  expressions(["a", "b"]),
  expressions(["b"]),
)
  .map(([a, b, ms, ...both]) =>
    `let seen = []
    function note(value) { push(seen, value); len(seen) }
    function fail() { throw "failed" }
    function compute(n) { for i in range(n) {}; n }
    function attempt(f) { try { return f() } catch (e) { return e.message } }
    agent quick(m) { with { return act(m) } }
    agent spinner(m) { with timeout = 5ms { while true { compute(500000); let time = now() } } }
    agent a(m) { with { return ${a} } }
    agent b(m) { with timeout = ${ms}ms { return ${b} } }
    parallel_map([${
      both.map((each) => `() => ${each.replaceAll("act(seen)", "act(0, seen)")}`)
    }], f => note(attempt(f)))
    attempt(() => act(0, seen))
    seen`
  );

/** The script's own list, as each of its effects was told of it, without the closing brackets. */
function listsIn(history: readonly Entry[]): string[] {
  return history.flatMap((entry) => entry.type === "intent" ? (entry.request as Json)?.arguments ?? [] : [])
    .filter((shown) => shown.startsWith?.("[0, [")).map((shown) => shown.slice(0, -2));
}

Deno.test("every prefix of a concurrent program's history resumes, and so does what comes of it", async () => {
  using scratch = scratchProject(PERMIT_ALL);
  const project = await openProject(scratch.root);
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(programs, fc.constantFrom("run", "delivery"), fc.nat(), async (text, kind, chance) => {
      const subject = { project, text, kind };
      const { history: whole } = await finish(subject, [], "retry", seen);
      for (let length = 1; length < whole.length; length++) {
        const { history } = await finish(subject, whole.slice(0, length), length % 2 ? "retry" : "fail", seen);
        const again = length + (chance + length) % (history.length - length + 1);
        const lists = listsIn((await finish(subject, history.slice(0, again), "retry", seen)).history);
        assert.deepEqual(lists.filter((list) => !lists.at(-1)!.startsWith(list)), [], "The run changed its past");
      }
    }),
    { ...runs(8), endOnFailure: true },
  );
  assert.deepEqual(new Set(["busy", "in_doubt", "waiting"]).difference(seen), new Set(), "The programs were too tame");
});

Deno.test("every prefix of a reasoning loop resumes under journals that verify, and that have each payment", async () => {
  await using bank = await mockBank(() => true);
  using scratch = scratchProject(bank.files);
  const text = `function settle(key: string, memo: string) { pay(key, memo).status }
    agent bidder(key: string) { with { return delegate({agent: spawn_agent("s", "s"), message: "count", timeout: 1h}) } }
    let result = reason({system: "Work.", prompt: "loop a", tools: [settle, bidder, "look_up", "charge"]})
    [result.response, result.total_tokens, ask("bidder", "b"), http.post(read_file("bank.txt") + "/pay", {key: "b"}).ok]`;
  const subject = { project: await openProject(scratch.root), text, kind: "run" } as const;
  const whole = await finish(subject, [], "retry");
  assert.deepEqual(whole.result, ["Done after 9 messages", 30, "2", true]);
  for (let length = 1; length < whole.history.length; length++) {
    assert.deepEqual((await finish(subject, whole.history.slice(0, length), "retry")).result, whole.result);
  }

  const { status, stdout } = await symbiBeside(scratch.root, ["audit", "verify"]);
  assert.equal(status, 0, stdout);
  const journaled = journalsIn(scratch.root).flatMap(({ entries }) => entries)
    .filter(({ event }) => event.ToolDispatchStarted?.tool_name === "pay");
  assert.equal(journaled.length, bank.payments.get("a-loop")!.length);
});
