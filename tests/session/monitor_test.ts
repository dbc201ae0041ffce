import assert from "node:assert/strict";
import { MAX_TRACES, Tally } from "../../lib/runtime/monitor.ts";
import { scratchSession } from "../support/project.ts";

Deno.test("traces are bounded, and counts are not", async () => {
  await using repl = await scratchSession();
  await repl.run("behavior B { steps { } }\nbehavior Last { steps { } }\nfor i in range(2500) { B() }\nLast()");
  const lines = (await repl.run(":monitor traces 99999")).split("\n");
  assert.equal(lines.length, 1 + MAX_TRACES);
  assert.match(lines.at(-1)!, /^ {2}\d\d:\d\d:\d\d\.\d{3} - BehaviorExecuted \[Operator\] \(\d+ms\) Last$/);
  assert.match(await repl.run(":monitor report"), /Total Executions: 2501\n[^]*\n {2}B +2500 +0 /);
});

Deno.test("percentiles are by nearest rank", () => {
  const tally = new Tally();
  for (let milliseconds = 40; milliseconds > 0; milliseconds--) tally.add(milliseconds, false);
  assert.deepEqual([tally.percentile(50), tally.percentile(95)], [20, 38]);
});
