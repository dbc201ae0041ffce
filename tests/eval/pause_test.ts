import assert from "node:assert/strict";
import { processMachine } from "../../lib/bridge/machine.ts";
import { pause } from "../../lib/eval/tasks/machine.ts";

Deno.test("a pause of no time gives the event loop a turn, and sets no timer", async () => {
  const machine = { ...processMachine(), after: () => assert.fail("A timer was set") };
  let hadTurn = false;
  setImmediate(() => hadTurn = true);
  await pause(machine, 0, new AbortController().signal);
  assert.ok(hadTurn);
});
