/** What a playback must get right, and that random programs seldom come to. */

import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { openProject } from "../../lib/project/project.ts";
import { mockBank } from "../support/bank.ts";
import { executeFrom, finish } from "../support/history.ts";
import { symbiBeside } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";

async function subjectOf(text: string) {
  const scratch = scratchProject();
  return { ...scratch, project: await openProject(scratch.root), text, kind: "delivery" as const };
}

Deno.test("sleeps that ended while the run was parked end in their order", async () => {
  using subject = await subjectOf(
    "let order = []; parallel_map([900, 300, 600], n => { sleep(n * 1ms); push(order, n) }); order",
  );
  const { history, halt } = await executeFrom(subject, []);
  assert.equal(halt?.status, "waiting");
  await pause(950);
  assert.deepEqual((await finish(subject, history, "retry")).result, [300, 600, 900]);
});

Deno.test("chance takes no room in the store, and the clock only when it has moved", async () => {
  using subject = await subjectOf(`let draws = map(range(20000), _ => [random(), uuid(), to_json(now())])
    act(draws[-1])
    let counts = map(range(3), i => len(unique(map(draws, draw => draw[i]))))
    [counts, len(filter(draws, draw => draw[0] < 0.5)), draws[0][1]]`);
  const { history, result: [[numbers, ids, times], low, id] } = await finish(subject, [], "retry");
  assert.deepEqual([numbers, ids], [20_000, 20_000]);
  assert(Math.abs(low - 10_000) < 500);
  assert.match(id, /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
  assert(history.length <= times + 5);
  assert.notEqual((await finish(subject, [], "retry")).result[2], id);
});

Deno.test("hundreds of steps that are begun again at once play back as they went", async () => {
  using subject = await subjectOf(`let order = []
    parallel_map(range(400), i => { act(i); push(order, i); act(len(order)); push(order, -i) }, limit: 400)
    order`);
  const { history } = await finish(subject, [], "retry");
  assert.equal((await finish(subject, history.slice(0, 400), "retry")).result.length, 800);
});

const CHANGES: [what: string, file: string, message: RegExp][] = [
  ["a large file", "large.txt", /the file "large.txt" has changed/],
  ["a manifest", "tools/look_up.clad.toml", /look_up/],
];

for (const [what, file, message] of CHANGES) {
  Deno.test(`a resume that ${what} fails, before it comes to a payment, does not free the payment's key`, async () => {
    await using bank = await mockBank(() => true);
    using scratch = scratchProject({
      ...bank.files,
      "large.txt": "a".repeat(2 ** 21),
      "a.symbi": `once("k", () => {
        let seen = [read_file("large.txt"), tool_call("look_up", {key: "a"})]
        pay("a", "m"); refund("b", "m"); 0
      })`,
    });
    const symbi = (...args: string[]) => symbiBeside(scratch.root, args);
    const [, run] = /resume (\w+)/.exec((await symbi("run", "a.symbi")).stderr)!;
    const before = scratch.read(file);
    scratch.write(file, "changed");
    assert.match((await symbi("runs", "resume", run)).stderr, message);
    scratch.write(file, before);
    assert.match(
      (await symbi("run", "a.symbi")).stderr,
      /waiting for the key "k", which the run \w+ has left in doubt/,
    );
    assert.match((await symbi("runs", "resume", run)).stderr, /waiting for an approval of refund/);
    assert.equal(bank.payments.get("a")!.length, 1);
  });
}

Deno.test("two runs that would each be parked for the other's key do not wait for ever", async () => {
  await using bank = await mockBank(() => true);
  using scratch = scratchProject({
    ...bank.files,
    "a.symbi": 'once("a", () => { refund("r", "m"); once("b", () => 1) })',
    "b.symbi": 'once("b", () => once("a", () => 2))',
  });
  const symbi = (...args: string[]) => symbiBeside(scratch.root, args);
  const [, approval, run] = /approve (\w+).*resume (\w+)/s.exec((await symbi("run", "a.symbi")).stderr)!;
  assert.equal((await symbi("run", "b.symbi")).status, 3);
  await symbi("approvals", "approve", approval);
  assert.match((await symbi("runs", "resume", run)).stderr, /once\(\) would wait for ever/);
});
