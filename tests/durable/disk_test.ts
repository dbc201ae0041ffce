/** A disk that is full, and a store that is damaged. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { deliver, mockBank } from "../support/bank.ts";
import { NO_BUBBLEWRAP, symbiBeside, until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { smallDisk } from "../support/small_disk.ts";

/** If it heard of a fault of the disk, its result would say so. The long memos need new room wherever they are written. */
const PAYER = `webhook orders {
  path "/orders"
  secret "a-long-test-key"
  agent payer
}
function attempt(act) { try { act(); "done" } catch (e) { e.message } }
agent payer(order: map) {
  with {
    let memo = repeat("m", 20000)
    return map([
      () => llm_call("nonce " + memo, {thread: order.id}),
      () => state.set(order.id, memo),
      () => once(order.id, () => pay(order.id + "-1", memo)),
      () => look_up(order.id + "-1"),
      () => pay(order.id + "-2", memo),
    ], attempt)
  }
}`;

const ALL_DONE = Array(5).fill("done");

/** Its disk fills up while a request is being answered, once `fault.requestsLeft` others have been. */
async function projectOnSmallDisk() {
  const stack = new AsyncDisposableStack();
  const fault = { requestsLeft: Infinity };
  async function onRequest(): Promise<boolean> {
    if (fault.requestsLeft-- === 0) await disk.fill();
    return true;
  }
  const bank = stack.use(await mockBank(onRequest));
  const scratch = stack.use(scratchProject({ ...bank.files, "agents/clerk.symbi": PAYER }));
  const disk = stack.use(smallDisk(scratch.root));
  const symbi = (...args: string[]) => disk.symbi(...args).ended;
  return {
    disk,
    fault,
    symbi,
    run: (id: string) => symbi("run", "clerk", "--input", JSON.stringify({ order: { id } })),
    paid: (id: string) => [1, 2].map((n) => bank.payments.get(`${id}-${n}`)?.length ?? 0),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

Deno.test("on a full disk a run does nothing, and says why", { ignore: NO_BUBBLEWRAP }, async () => {
  await using project = await projectOnSmallDisk();
  // The first time there is no store yet.
  for (const id of ["a", "b"]) {
    await project.disk.fill();
    const { status, stdout, stderr } = await project.run(id);
    assert.deepEqual([status, stdout, project.paid(id)], [1, "", [0, 0]]);
    assert.match(stderr, /Cannot use \.symbiont\/symbi\.db: .*make room/is);
    await project.disk.makeRoom();
    assert.deepEqual(JSON.parse((await project.run(id)).stdout), ALL_DONE);
  }
});

Deno.test("a run that fills the disk stops, and goes on when there is room", { ignore: NO_BUBBLEWRAP }, async () => {
  await using project = await projectOnSmallDisk();
  const resumeAfter = async (id: string, requests: number) => {
    project.fault.requestsLeft = requests;
    const { status, stderr } = await project.run(id);
    assert.equal(status, 1);
    assert.match(stderr, /make room/i);
    const [, run] = /The run is kept\. To go on: symbi runs resume (\w+)/.exec(stderr) ?? assert.fail(stderr);
    const paid = project.paid(id);
    await project.disk.makeRoom();
    return { paid, ...await project.symbi("runs", "resume", run) };
  };

  for (const [id, requests, paidBefore] of [["asking", 0, [0, 0]], ["reading", 2, [1, 0]]] as const) {
    const { paid, stdout } = await resumeAfter(id, requests);
    assert.deepEqual([paid, JSON.parse(stdout), project.paid(id)], [paidBefore, ALL_DONE, [1, 1]]);
  }
  // The intent is on the disk, and the outcome found no room.
  const { status, stderr } = await resumeAfter("paying", 1);
  assert.deepEqual([status, project.paid("paying")], [3, [1, 0]]);
  assert.match(stderr, /is in doubt: it was stopped during the tool "pay"/);
  assert.match((await project.symbi("audit", "verify")).stdout, / 0 invalid$/m);
});

Deno.test("a server refuses what it cannot store, and recovers by itself", { ignore: NO_BUBBLEWRAP }, async () => {
  await using project = await projectOnSmallDisk();
  const { output } = project.disk.symbi("serve");
  const logs = (pattern: RegExp, count = 1) =>
    until(() => (output().stderr.match(pattern)?.length ?? 0) >= count, () => output().stderr);
  await until(() => output().stdout.includes("/orders"), () => output().stderr);

  project.fault.requestsLeft = 1;
  assert.equal(await deliver(output().stdout, "a"), 202);
  await logs(/Cannot use \.symbiont\/symbi\.db: database or disk is full/g);
  assert.equal(await deliver(output().stdout, "b"), 503);
  assert.deepEqual([project.paid("a"), project.paid("b")], [[1, 0], [0, 0]]);

  await project.disk.makeRoom();
  assert.equal(await deliver(output().stdout, "b"), 202);
  await logs(/finished: \["done","done","done","done","done"\]/g, 2);
  assert.deepEqual([project.paid("a"), project.paid("b")], [[1, 1], [1, 1]]);
});

function edited(sql: string): (path: string) => void {
  return (path) => {
    using database = new DatabaseSync(path);
    database.exec(sql);
  };
}

const DAMAGES: [name: string, damage: (path: string) => void, message: RegExp][] = [
  ["garbage", (path) => Deno.writeTextFileSync(path, "garbage ".repeat(999)), /file is not a database.*backup/s],
  ["cut short", (path) => Deno.truncateSync(path, 10_000), /database disk image is malformed.*backup/s],
  ["of a newer version", edited("PRAGMA user_version = 99"), /format version 99.*Upgrade/s],
];

/** With a run that has paid, and waits for the approval of a refund. */
async function projectWithParkedRun() {
  const stack = new AsyncDisposableStack();
  const bank = stack.use(await mockBank(() => true));
  const files = { ...bank.files, "agents/clerk.symbi": PAYER, "a.symbi": 'pay("a", "m"); refund("b", "m"); "end"' };
  const { root } = stack.use(scratchProject(files));
  const symbi = (...args: string[]) => symbiBeside(root, args);
  const [, approval, run] = /approve (\w+).*resume (\w+)/s.exec((await symbi("run", "a.symbi")).stderr)!;
  const path = join(root, ".symbiont/symbi.db");
  const paid = () => ["a", "b"].map((key) => bank.payments.get(key)?.length ?? 0);
  return { symbi, approval, run, path, paid, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

Deno.test("a store that cannot be read is left as it is, nothing is done, and its backup goes on", async () => {
  await using project = await projectWithParkedRun();
  const { symbi, run, path } = project;
  const backup = Deno.readFileSync(path);
  for (const [name, damage, message] of DAMAGES) {
    damage(path);
    const damaged = Deno.readFileSync(path);
    for (const command of [["run", "a.symbi"], ["runs", "list"], ["runs", "resume", run], ["serve"]]) {
      const { status, stdout, stderr } = await symbi(...command);
      assert.deepEqual([status, stdout], [1, ""], `${command} with a store that is ${name}: ${stderr}`);
      assert.match(stderr, /Cannot use \.symbiont\/symbi\.db: /);
      assert.match(stderr, message);
    }
    assert.deepEqual([Deno.readFileSync(path), project.paid()], [damaged, [1, 0]]);
    Deno.writeFileSync(path, backup);
  }
  await symbi("approvals", "approve", project.approval);
  assert.deepEqual([(await symbi("runs", "resume", run)).stdout, project.paid()], ['"end"\n', [1, 1]]);
});

Deno.test("a run whose steps are damaged is not begun again", async () => {
  await using project = await projectWithParkedRun();
  edited("UPDATE steps SET entries = substr(entries, 9)")(project.path);
  const { status, stderr } = await project.symbi("runs", "resume", project.run);
  assert.deepEqual([status, project.paid()], [1, [1, 0]]);
  assert.match(stderr, /Cannot read what was stored: it is damaged/);
});
