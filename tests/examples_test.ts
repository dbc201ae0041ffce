import assert from "node:assert/strict";
import { symbi } from "./support/process.ts";
import { EXAMPLES, scratchProject } from "./support/project.ts";

Deno.test("the examples pass symbi check", () => {
  using project = scratchProject(EXAMPLES);
  const { status, stdout } = symbi(project.root, ["check", "--json", "examples"]);
  assert.deepEqual([status, JSON.parse(stdout).filter(({ severity }: { severity: string }) => severity !== "hint")], [
    0,
    [],
  ]);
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
