/** Some of these would take the machine if they failed, so each runs in a process with a small heap. */

import assert from "node:assert/strict";
import { symbi } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { PERMIT_ALL } from "../support/provider.ts";

const CAPPED = ["--v8-flags=--max-old-space-size=512", "--allow-read=.", "--allow-write=.", "--allow-env"];

function outcomes(limits: string, inputs: string[]) {
  using project = scratchProject({ ...PERMIT_ALL, "symbiont.toml": `[limits]\n${limits}` });
  const { stdout, stderr } = symbi(project.root, [], `${inputs.join("\n")}\n`, CAPPED);
  const shown = stdout.split("\n").filter((line) => !/^(?:Agent\(|Function\(|$)/.test(line));
  return { shown, errors: stderr.match(/(?<=^Error: ).*/gm) ?? [] };
}

Deno.test("what an agent computes counts toward its caller's time limit, however it waits in between", () => {
  const inputs = [
    "agent w(x) { with { sleep(0)  for i in range(100000) {}  return x } }",
    "while true { w(1) }",
    "while true { try { parallel_map([1, 2], n => w(n)) } catch (e) {} }",
    'while true { delegate({agent: "w", message: 1, timeout: 1h}) }',
  ];
  assert.deepEqual(outcomes('timeout = "200ms"', inputs).errors, Array(3).fill("Time limit of 200ms exceeded"));
});

Deno.test("a callee that is timed out stops computing, and its caller gets an ordinary error", () => {
  const inputs = [
    "agent spin(x) { with { while true {} } }",
    "agent hasty(x) { with timeout = 20ms { while true {} } }",
    'try { delegate({agent: "spin", message: 1, timeout: 20ms}) } catch (e) { e.message }',
    "try { hasty(1) } catch (e) { e.code }",
    'parallel([{agent: "hasty", message: 1}])',
    ":monitor stats",
  ];
  const { shown, errors } = outcomes("", inputs);
  assert.deepEqual([errors, shown.slice(0, 3)], [[], [
    '"Agent \\"spin\\" did not answer within 20ms"',
    '"timeout"',
    '[{error: "Agent \\"hasty\\" exceeded its timeout of 20ms"}]',
  ]]);
  assert.match(shown.join("\n"), /Active Executions: 0/);
});

Deno.test("endless breadth is refused, whatever is caught, and the session goes on", () => {
  const inputs = [
    "function f(n) { parallel_map([1, 2], x => f(n + 1)) }",
    "f(0)",
    "function g(n) { parallel_map([1, 2], x => { try { g(n + 1) } catch (e) { g(n) } }) }",
    "g(0)",
    "agent a(n) { with { return parallel_map([1, 2], x => a(n + 1)) } }",
    "a(0)",
    "1",
  ];
  const refusal = (what: string) => `More than ${what} would be under way at once`;
  assert.deepEqual(outcomes("", inputs), {
    shown: ["1"],
    errors: ["10,000 tasks", "10,000 tasks", "1,000 runs"].map(refusal),
  });
});

Deno.test("an agent that calls itself obeys a time-out", () => {
  const inputs = ["agent a(n) { with timeout = 100ms { return n == 0 ? 0 : a(n - 1) + a(n - 1) } }", "a(60)"];
  assert.deepEqual(outcomes("", inputs).errors, ['Agent "a" exceeded its timeout of 100ms']);
});

Deno.test("a sender that is faster than its recipients waits, and messages that multiply are refused", () => {
  const inputs = ["agent slow(n) { with { sleep(20ms) } }", 'for n in range(40) { send_to("slow", n) }; "sent"'];
  assert.deepEqual(outcomes("runs = 20", inputs), { shown: ['"sent"'], errors: [] });

  using project = scratchProject({ ...PERMIT_ALL, "symbiont.toml": "[limits]\nruns = 20" });
  const source = 'agent b(n) { with { send_to("b", 1); send_to("b", 2); sleep(1h) } }\nsend_to("b", 0)\n';
  const { status, stderr } = symbi(project.root, [], source, CAPPED);
  assert.deepEqual([status, /More than 20 runs/.test(stderr)], [1, true]);
});

Deno.test("200,000 agent calls in one loop fit in 100MB", () => {
  const inputs = ["agent id(x) { with { return x } }", "let n = 0; for i in range(200000) { n += id(1) }; n"];
  assert.deepEqual(outcomes('memory = "100MB"', inputs), { shown: ["200000"], errors: [] });
});

Deno.test("a run that fills the memory is stopped alone, beside one that makes garbage and one that waits", () => {
  using project = scratchProject({ "symbiont.toml": '[limits]\nmemory = "128MB"' });
  const inputs = `agent A { capabilities = [filesystem] }
    behavior Hog { steps { let rows = []; while true { push(rows, range(100)) } } }
    behavior Churn { steps { while !("go" in list_files()) { for i in range(200) { let _ = range(1000) } }; "churned" } }
    behavior Wait { steps { let kept = range(100000); while !("go" in list_files()) { sleep(1ms) }; len(kept) } }
    :agent start A
    :agent execute --background A Churn
    :agent execute --background A Wait
    :agent execute A Hog
    write_file("go", "")`;
  const { stderr } = symbi(project.root, [], inputs, CAPPED);
  assert.deepEqual(stderr.match(/^(?:Error: |\[A\]).*/gm)!.sort(), [
    "Error: Memory limit of 128MB exceeded",
    '[A] Churn finished: "churned"',
    "[A] Wait finished: 100000",
  ]);
});
