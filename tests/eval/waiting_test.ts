/** Code that waits, and code that is compiled into a loop, must do just what the simple form does. */

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import type { Failure } from "../../lib/base/diagnostic.ts";
import { processMachine } from "../../lib/bridge/machine.ts";
import { openProject } from "../../lib/project/project.ts";
import { showResult } from "../../lib/session/result.ts";
import { Session } from "../../lib/session/session.ts";
import { runs } from "../support/arbitrary.ts";
import { CHECKOUT, symbi } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { PRELUDE, workingPrograms } from "./programs.ts";

/** They are as long as each other, so that positions in them compare. */
const AT_ONCE = "function tick(x) { map         ([x], y => y)[0] }";
const WAITING = "function tick(x) { parallel_map([x], y => y)[0] }";

function withStack({ code, message, frames }: Failure): string {
  assert.notEqual(code, "internal", message);
  return `${message} ${frames.map(({ name, span }) => `${name}@${span.start}-${span.end}`)}`;
}

Deno.test("a program does the same whether or not it waits, and whether or not its pipelines are loops", async () => {
  await using repl = await scratchSession();
  await repl.run(`${PRELUDE}\n${AT_ONCE}`);
  async function outcome(tick: string, program: string, cooperative: boolean): Promise<string[]> {
    await repl.run(`notes = []\n${tick}\n${program}`);
    return [await repl.run("to_json(main())", { cooperative }).catch(withStack), await repl.run("to_json(notes)")];
  }
  let values = 0;
  await fc.assert(
    fc.asyncProperty(workingPrograms, fc.boolean(), async (program, cooperative) => {
      const simple = await outcome(AT_ONCE, program.replaceAll("«", "opaque(").replaceAll("»", ")"), false);
      if (simple[0].startsWith('"')) values++;
      const fused = program.replaceAll("«", " ".repeat("opaque(".length)).replaceAll("»", " ");
      assert.deepEqual(await outcome(WAITING, fused, cooperative), simple);
    }),
    { ...runs(60), endOnFailure: true },
  );
  assert(values > 30, `Only ${values} programs gave a value`);
});

Deno.test("the largest plain function, and the smallest that is a generator, keep their variables", async () => {
  await using repl = await scratchSession();
  await repl.run(WAITING);
  for (const count of [99, 100]) {
    const lets = Array.from({ length: count }, (_, i) => `let v${i + 1} = v${i} + tick(1)`);
    const shown = await repl.run(`function f(v0) {\n${lets.join("\n")}\n[v0, v1, v${count}] }\nf(0)`);
    assert.equal(shown, `[0, 1, ${count}]`);
  }
});

Deno.test("a loop may wait any number of times, and a wait may be as deep as calls may nest", async () => {
  await using repl = await scratchSession();
  await repl.run(`${WAITING}
    function often() { let sum = 0.5; for i in range(15000) { sum += tick(1) }; sum }
    function deep(n) { n == 0 ? tick(0) : deep(n - 1) + 1 }
    function through(n) { n == 0 ? tick(0) : sum_by([n], x => through(x - 1)) + 1 }`);
  assert.equal(await repl.run("[often(), deep(990), through(495)]"), "[15000.5, 990, 495]");
});

Deno.test("a failure after a wait reaches the builtin that called the function", async () => {
  await using repl = await scratchSession();
  await repl.run(WAITING);
  assert.equal(await repl.run('assert_fails(() => { tick(1); throw "late" }).message'), '"late"');
});

Deno.test("a cancellation passes every catch around the wait, and knows where the code stood", async () => {
  await using repl = await scratchSession();
  await repl.run(`${WAITING}
    function nap() { try { print("napping"); sleep(1h) } catch (e) { "caught" } }
    function slow() { for i in range(2) { print([tick(i)].map(x => any([x], y => nap()))) } }`);
  const run = repl.session.start("slow()", showResult);
  while (!repl.stderr.includes("napping")) await setImmediate();
  run.cancel();
  await assert.rejects(run.result, ({ code, frames }: Failure) => {
    assert.equal(code, "cancelled");
    assert.deepEqual(frames.map(({ name, source, span }) => `${name}: ${source.slice(span)}`), [
      "nap: sleep(1h)",
      "lambda: nap()",
      "lambda: any([x], y => nap())",
      "slow: map(x => any([x], y => nap()))",
      "top level: slow()",
    ]);
    return true;
  });
});

Deno.test("a list goes on growing in place after a wait", async () => {
  using project = scratchProject();
  let checks = 0;
  const machine = processMachine(() => checks++);
  const session = new Session({ project: await openProject(project.root), machine, writeLine() {} });
  const input = `${WAITING}
    function grow() { let xs = range(30000); for i in range(100) { xs += [tick(i)] }; len(xs) }
    grow()`;
  assert.equal(await session.evaluate(input, showResult).finally(() => session.close()), "30100");
  // Each copy of so long a list is work enough for a check.
  assert(checks > 0 && checks < 10, `There were ${checks} checks`);
});

Deno.test("what a function lets go of after a wait no longer counts against its memory", () => {
  using project = scratchProject({ "symbiont.toml": '[limits]\nmemory = "80MB"' });
  const again = "big = null; let others = [len([1]), len([2]), len([3])]; big = fill(); len(big)";
  const inputs = `function fill() { range(6000000) }
    function late() { sleep(1ms); fill() }
    function held() { let big = fill(); sleep(1ms); ${again} }
    function given() { let big = late(); ${again} }
    held()
    given()`;
  const { stdout, stderr } = symbi(project.root, [], inputs);
  assert.deepEqual(stdout.match(/^\d+$/gm), ["6000000", "6000000"], stderr);
});

Deno.test("work is counted as d33bee0 counted it, so its time-outs replay where they fell", () => {
  const { stdout, stderr } = symbi(`${CHECKOUT}tests/fixtures/d33bee0/races`, ["replay", "r.jsonl"]);
  assert.match(stdout + stderr, /^No difference: 4 inputs replayed[^\n]*\n$/);
});
