import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Debugging } from "../support/debugging.ts";
import { symbi } from "../support/process.ts";
import { EXAMPLES } from "../support/project.ts";

const HELPDESK = Object.fromEntries(
  Object.entries(EXAMPLES).flatMap(([path, content]) =>
    path.startsWith("examples/helpdesk/") ? [[path.slice("examples/helpdesk/".length), content]] : []
  ),
);

Deno.test("a recording is debugged with its recorded replies, and replays as it did", async () => {
  await using dap = new Debugging(HELPDESK);
  const file = "agents/desk.symbi";
  const line = dap.project.read(file).split("\n").findIndex((text) => text.includes("assign(id")) + 1;
  const condition = 'team == "safety" && random() < 2 && now() != null';
  await dap.begin({ recording: "monday.jsonl" }, { at: { [file]: [{ line, condition }] } });
  const { stack } = await dap.stopped();
  assert.equal(stack[0], `agent desk desk.symbi:${line}`);
  assert.equal((await dap.values()).team, '"safety"');
  const { source } = (await dap.frames()).at(-1)!;
  assert.match(
    (await dap.sourceRequest({ source, sourceReference: source!.sourceReference! })).body.content,
    /^desk\(/,
  );
  await dap.breakAt(file, []);
  await dap.go();
  assert.equal(await dap.exited(), 0);
  assert.match(dap.output, /^No difference/m);
  assert(!existsSync(dap.path(".symbiont")));
});

Deno.test("a recording stops at what today's policy denies", async () => {
  const forbid = 'forbid (principal, action == Action::"tool_call::page", resource);';
  await using dap = new Debugging({ ...HELPDESK, "policies/no.cedar": forbid });
  await dap.begin({ recording: "monday.jsonl" }, { marked: [] });
  const { text, stack } = await dap.stopped();
  assert.match(text, /"page"/);
  assert.match(stack[0], /^lambda \(as desk\) /);
  await dap.setExceptionBreakpointsRequest({ filters: [] });
  await dap.go();
  assert.equal(await dap.exited(), 1);
  assert.match(dap.output, /differs/);
});

Deno.test("a time-out strikes at the same turn of a loop, however the debugger stops and looks", async () => {
  const spin = `agent spinner(n: int) {
  capabilities = ["data_write"]
  with timeout = 300ms {
    let box = {n: 0}
    write_file("made.txt", "x")
    while true {
      box.n += 1
      if box.n % 50000 == 0 { print(box.n) }
    }
  }
}`;
  await using dap = new Debugging({ "spin.symbi": spin });
  const { stdout } = symbi(dap.project.root, [], ":load spin.symbi\n:record on r.jsonl\nspinner(1)\n:record off\n");
  assert.match(stdout, /Recorded 1 input/);
  Deno.removeSync(dap.path("made.txt"));
  await dap.begin({ recording: "r.jsonl" }, {
    filters: ["effect"],
    at: { "spin.symbi": [{ line: 7, hitCondition: "3" }] },
  });
  await dap.stopped();
  await dap.step("continue");
  assert.equal(await dap.ask("sum(range(100000)) > box.n"), "true");
  await dap.step("next");
  await dap.breakAt("spin.symbi", []);
  await dap.go();
  assert.equal(await dap.exited(), 0, dap.output.slice(-500));
  assert(!existsSync(dap.path("made.txt")));
});
