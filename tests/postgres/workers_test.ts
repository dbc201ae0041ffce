import assert from "node:assert/strict";
import { LostRun } from "../../lib/bridge/disk_fault.ts";
import { stage } from "../durable/stage.ts";
import { until } from "../support/process.ts";
import { scratchProject, scratchSession } from "../support/project.ts";
import { aRun, onPostgres, storedIn, storeOf } from "../support/stores.ts";
import { frontDesk, startWorker } from "./cluster.ts";
import { relayTo } from "./relay.ts";

const NEXT_EFFECTS = ['llm_call("next")', 'pay("next")', 'write_file("next", "")', 'memory_write("next")'];

onPostgres("a worker that was frozen, and has lost its runs, does no further effect", async (database) => {
  const answer = Promise.withResolvers<string>();
  await using job = await stage({
    database,
    members: 'capabilities = ["data_write", "tool.pay", "llm"]',
    body: `llm_call("first")\n${NEXT_EFFECTS.map((effect, i) => `if x == ${i} { ${effect} }`).join("\n")}`,
    model: () => answer.promise,
  });
  await using desk = await frontDesk(job.root);
  const ids = await Promise.all(NEXT_EFFECTS.map((_, x) => desk.queue(x)));
  await using worker = startWorker(job.root);
  await until(() => job.prompts().length === ids.length, () => worker.output.stderr);
  Deno.kill(worker.child.pid!, "SIGSTOP");
  database.expireHolders();
  for (const id of ids) await until(() => desk.store.runs.take(id));
  answer.resolve("Go on");
  Deno.kill(worker.child.pid!, "SIGCONT");
  await until(() => worker.output.stderr.match(/no longer holds the run/g)?.length === ids.length);
  assert.deepEqual([job.prompts(), job.paid()], [ids.map(() => "first"), []]);
  assert.throws(() => job.read("next"), Deno.errors.NotFound);
  assert.equal(database.query("SELECT count(*) FROM symbi.memories"), "0");

  // It is still of use, and the runs are whole.
  for (const id of ids) await desk.store.runs.release(id, { status: "queued", due: 0 });
  await until(async () => (await desk.store.runs.counts()).completed === ids.length, () => worker.output.stderr);
  assert.deepEqual([job.paid(), job.read("next")], [["next"], ""]);
});

onPostgres("a process does not take a run again while it is still executing it", async (database) => {
  using project = scratchProject(storedIn(database));
  await using store = await storeOf(project.root);
  const [{ runs }, run] = [store, aRun()];
  await runs.add(run, "running");
  database.expireHolders();
  await until(async () => (await runs.counts()).queued === 1);
  assert.deepEqual([await runs.takeDue(), await runs.take(run.id)], [undefined, false]);
  await assert.rejects(runs.append(run.id, "[]", true), LostRun);
  await assert.rejects(runs.release(run.id, { status: "completed" }), LostRun);
  await until(async () => await runs.takeDue() === run.id);
});

onPostgres("without the database a run stops, and it goes on with no call repeated or in doubt", async (database) => {
  await using relay = await relayTo(database);
  await using job = await stage({
    database: relay.database,
    body: 'return pay(llm_call("ask")).paid',
    model: () => (relay.cut(), "rent"),
  });
  await using desk = await frontDesk(job.root);
  const id = await desk.queue(1);
  await using worker = startWorker(job.root);
  await until(() => /Cannot use the database 127.0.0.1:\d+\/test_/.test(worker.output.stderr));
  assert.deepEqual(job.paid(), []);
  relay.faults.isDown = false;
  await until(async () => await desk.statusOf(id) === "completed", () => worker.output.stderr);
  assert.deepEqual([job.prompts(), job.paid()], [["ask"], ["rent"]]);
  assert.match((await job.symbi("audit", "verify")).stdout, / 0 incomplete, 0 invalid/);
});

onPostgres("a write whose answer was lost is stored once", async (database) => {
  await using relay = await relayTo(database);
  using project = scratchProject(storedIn(relay.database));
  await using store = await storeOf(project.root);
  const [{ runs }, run] = [store, aRun()];
  await runs.add(run, "running");
  await runs.append(run.id, "[1]", true);
  relay.faults.losesCommitOf = "INSERT INTO steps";
  await assert.rejects(runs.append(run.id, "[2]", true), /Cannot use the database/);
  assert.deepEqual(await runs.stepsOf(run.id), ["[1]", "[2]"]);
  await runs.append(run.id, "[2,3]", true);
  assert.deepEqual(await runs.stepsOf(run.id), ["[1]", "[2,3]"]);

  await using job = await stage({ database: relay.database, body: 'return pay("rent").paid' });
  relay.faults.losesCommitOf = "INSERT INTO journals";
  await job.run();
  assert.equal((await job.resume()).stdout, '"rent"\n');
  assert.deepEqual(job.paid(), ["rent"]);
  assert.match((await job.symbi("audit", "verify")).stdout, / 0 invalid\n/);
});

onPostgres("a prompt that died with a key lets go of it", async (database) => {
  await using repl = await scratchSession(storedIn(database));
  await using other = await storeOf(repl.root);
  const [key, by] = [{ agent: "<prompt>", key: "k" }, { run: "not stored", step: "1#1" }];
  assert.equal(await other.once.claim(key, by, []), undefined);
  assert.equal((await other.once.list())[0].standing, "busy");
  database.expireHolders();
  assert.equal(await repl.run('once("k", () => 1)'), "1");
});

onPostgres("a machine whose clock is wrong sleeps and asks by the database's", async (database) => {
  const body = 'if x == 0 { sleep(2h) } else { pay("rent") }';
  await using job = await stage({
    database,
    body,
    tool: "human_approval = true",
    config: '[approvals]\nexpire = "3h"',
  });
  const { now } = Date;
  Date.now = () => now() - 86_400_000;
  using _putRight = { [Symbol.dispose]: () => Date.now = now };
  await using desk = await frontDesk(job.root);
  const ids = [await desk.queue(0), await desk.queue(1)];
  await desk.service.start({ works: true });
  await until(async () => (await desk.store.runs.counts()).waiting === 2);
  const hours = async (id: string) => Math.round(((await desk.store.runs.summary(id))!.due! - now()) / 3_600_000);
  assert.deepEqual(await Promise.all(ids.map(hours)), [2, 3]);
});
