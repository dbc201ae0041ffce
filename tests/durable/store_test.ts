/** What the store promises, as several processes see it. */

import assert from "node:assert/strict";
import { LostRun } from "../../lib/bridge/disk_fault.ts";
import type { Store } from "../../lib/bridge/store/store.ts";
import type { Database } from "../support/postgres.ts";
import { until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import { aRun, onBothStores, storedIn, storeOf } from "../support/stores.ts";

const KEY = { agent: "job", key: "k" };
const times = (count: number) => Array.from({ length: count }, (_, i) => i);

/** They open at once, on a store that does not exist yet. */
async function processes(database: Database | undefined, count: number) {
  const project = scratchProject(storedIn(database));
  const stores = await Promise.all(times(count).map(() => storeOf(project.root)));
  return Object.assign(stores, {
    async [Symbol.asyncDispose]() {
      await Promise.all(stores.map(({ close }) => close()));
      project[Symbol.dispose]();
    },
  });
}

async function held({ runs }: Store) {
  const run = aRun();
  await runs.add(run, "running");
  return { run: run.id, step: "1#1" };
}

const request = ({ run, step }: { run: string; step: string }, expires: number) => (
  { run, step, digest: "d", agent: "job", tool: "pay", arguments: { what: "rent" }, question: "May it?", expires }
);

onBothStores("each run that is due is taken by one process, and none before its time", async (database) => {
  await using stores = await processes(database, 4);
  const [{ runs, now }] = stores;
  const [later, queued] = [await held(stores[0]), times(40).map(() => aRun())];
  await runs.release(later.run, { status: "waiting", due: now() + 1e15 });
  for (const run of queued) await runs.add(run, "queued");
  await runs.cancel(queued.pop()!.id);
  const taken: string[] = [];
  await Promise.all(stores.map(async ({ runs }) => {
    for (let id; (id = await runs.takeDue());) taken.push(id);
  }));
  assert.deepEqual(taken.sort(), queued.map(({ id }) => id).sort());
  assert.deepEqual(await runs.counts(), { running: 39, waiting: 1, cancelled: 1 });
  const takers = await Promise.all(stores.map(({ runs }) => runs.take(later.run)));
  assert.equal(takers.filter(Boolean).length, 1);
});

onBothStores("only its holder writes for a run, which is free once that has closed", async (database) => {
  await using stores = await processes(database, 2);
  const [holder, other] = stores;
  const by = await held(holder);
  await holder.runs.append(by.run, "[1]", true);
  const writes = [
    () => other.runs.append(by.run, "[2]", true),
    () => other.runs.release(by.run, { status: "completed" }),
    () => other.events.add(by.run, ["{}"]),
    () => other.approvals.ask(request(by, Infinity)),
    () => other.state.put(KEY, "1", by),
    () => other.once.claim(KEY, by, []),
    () => other.once.pin(KEY, by),
    () => other.once.finish(KEY, by, "1"),
    () => other.once.fail(KEY, by, true),
    () => other.threads.takeTurn(KEY, by),
    () => other.threads.addPart(KEY, by, "{}"),
  ];
  for (const write of writes) await assert.rejects(write, LostRun, String(write));
  assert(!await other.runs.take(by.run));
  await holder.close();
  await until(() => other.runs.take(by.run));
  assert.deepEqual(await other.runs.stepsOf(by.run), ["[1]"]);
});

onBothStores("a verdict or a key that comes as its run is parked wakes it all the same", async (database) => {
  await using stores = await processes(database, 2);
  const [first, second] = stores;
  for (const i of times(15)) {
    const [asker, waiter, owner] = [await held(first), await held(first), await held(second)];
    const [{ id }, key] = [await first.approvals.ask(request(asker, first.now() + 60_000)), { ...KEY, key: `k${i}` }];
    await second.once.pin(key, owner);
    await Promise.all([
      first.runs.release(asker.run, { status: "waiting", awaits: [{ approval: id }] }),
      second.approvals.decide(id, { approved: true }),
      first.runs.release(waiter.run, { status: "waiting", awaits: [key] }),
      second.once.finish(key, owner, "1"),
    ]);
    const taken = [await second.runs.takeDue(), await second.runs.takeDue(), await second.runs.takeDue()];
    assert.deepEqual(new Set(taken), new Set([asker.run, waiter.run, undefined]));
  }
});

onBothStores("of those who come at once, one gets a key, a turn, a delivery or a firing", async (database) => {
  await using stores = await processes(database, 4);
  const actors = await Promise.all(stores.map(held));
  const { since } = await stores[0].schedules.enrol("s", "@daily");
  const firing = { name: "s", timing: "@daily", time: since + 1, mostAtOnce: 9 };
  const contests: ((store: Store, i: number) => Promise<unknown>)[] = [
    async ({ once }, i) => !await once.claim(KEY, actors[i], []),
    ({ state }, i) => state.put(KEY, String(i), actors[i], ""),
    ({ threads }, i) => threads.takeTurn(KEY, actors[i]),
    async ({ deliveries }) => !await deliveries.accept({ key: "d" }, aRun()),
    async ({ schedules }) => await schedules.fire(firing, aRun()) === "fired",
    ({ tokens }, i) => tokens.add({ name: "t", scopes: [], created: 0 }, `hash ${i}`),
  ];
  for (const contest of contests) {
    assert.equal((await Promise.all(stores.map(contest))).filter(Boolean).length, 1, String(contest));
  }
  assert.equal((await stores[0].runs.counts()).queued, 2);
});

onBothStores("any text comes back as it was, however long the key, and keys are in one order", async (database) => {
  await using stores = await processes(database, 1);
  const [{ state, once, threads, runs }] = stores;
  const long = times(1000).map((i) => String.fromCharCode(0x4E00 + i * 7919 % 20_000)).join("");
  const keys = ["\x01\x02", "?1 $1 ' \\", "B", "a", "é", long, "😀"];
  const by = await held(stores[0]);
  for (const [i, key] of keys.entries()) await state.put({ ...KEY, key }, key, { ...by, step: `1#${i}` });
  assert.deepEqual((await state.list()).map(({ key, value }) => [key, value]), keys.map((key) => [key, key]));
  assert(await once.finish({ ...KEY, key: long }, by, "1"));
  const thread = { ...KEY, key: `\0${long.repeat(9)}` };
  await threads.addPart(thread, by, "part");
  assert.deepEqual(await threads.takeTurn(thread, { ...by, step: "1#2" }), ["part"]);
  await runs.release(by.run, { status: "waiting", note: "a\0b" });
  assert.equal((await runs.summary(by.run))!.status, "waiting");
});

onBothStores(
  "pruning forgets old runs and threads, but no run that goes on or has a key in doubt",
  async (database) => {
    await using stores = await processes(database, 1);
    const [{ runs, once, threads, now }] = stores;
    const [done, doubtful, live] = [await held(stores[0]), await held(stores[0]), await held(stores[0])];
    await threads.addPart(KEY, done, "old");
    await once.pin(KEY, doubtful);
    await runs.release(done.run, { status: "completed", result: "1" });
    await runs.release(doubtful.run, { status: "failed" });
    assert.deepEqual([await runs.prune(now() - 60_000), await runs.prune(now() + 1000.5)], [0, 1]);
    assert.deepEqual((await runs.list({ limit: 9 })).map(({ id }) => id), [live.run, doubtful.run]);
    assert.deepEqual(await threads.takeTurn(KEY, live), []);
    assert.deepEqual(await runs.list({ limit: 9, agents: [] }), []);
    assert.equal((await runs.list({ limit: 9, agents: ["job", "other"], before: live.run })).length, 1);
  },
);
