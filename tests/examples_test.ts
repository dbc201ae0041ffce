import assert from "node:assert/strict";
import { CHECKOUT, symbi } from "./support/process.ts";
import { EXAMPLES, scratchProject } from "./support/project.ts";

Deno.test("the examples pass symbi check", () => {
  for (const { name } of Deno.readDirSync(`${CHECKOUT}examples`)) {
    assert.match(symbi(`${CHECKOUT}examples/${name}`, ["check", "."]).stdout, /: 0 errors, 0 warnings/, name);
  }
});

Deno.test("the help desk passes its tests and replays, with no key", () => {
  const run = (...args: string[]) => symbi(`${CHECKOUT}examples/helpdesk`, args, "", ["--allow-read=."]).stdout;
  assert.match(run("test"), /5 passed, 0 failed/);
  assert.equal(run("replay", "monday.jsonl"), "No difference: 2 inputs replayed\n");
});

Deno.test("the sales agent writes its report", () => {
  using project = scratchProject(EXAMPLES);
  const input =
    ":load examples/sales/agent.symbi\n:agent start Analyst\n:agent execute Analyst Report examples/sales/orders.csv\n";
  assert.equal(symbi(project.root, [], input).status, 0);
  assert.deepEqual(project.read("results/regions.md").split("\n").slice(2), [
    "| West | 1 | 1249.0 |",
    "| North | 2 | 102.0 |",
    "| South | 2 | 61.7 |",
    "",
  ]);
});
