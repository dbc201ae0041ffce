import assert from "node:assert/strict";
import { until } from "../support/process.ts";
import { scratchSession, sessionIn } from "../support/project.ts";
import { onBothStores, storedIn } from "../support/stores.ts";
import { stage, succeeded } from "./stage.ts";

onBothStores("processes that overlap do the work once, and all get its result", async (database) => {
  await using job = await stage({ database, body: 'return once(x, () => [pay("rent").paid, sleep(300ms)])' });
  const results = await Promise.all([job.run(7), job.run("7"), job.run(7)]);
  assert.deepEqual(results, Array(3).fill(succeeded(["rent", null])));
  assert.deepEqual(job.paid(), ["rent"]);
});

onBothStores("tasks of one run take turns at a key, and agents do not share theirs", async (database) => {
  await using repl = await scratchSession(storedIn(database));
  await repl.run('agent a() { with { return once("k", () => "a") } }');
  const tasks = 'parallel_map(range(50), (i) => once("k", () => { sleep(1ms); print("done"); i }))';
  assert.equal(await repl.run(`[unique(${tasks}), a()]`), '[[0], "a"]');
  assert.deepEqual(repl.stderr, ["done"]);
});

onBothStores("a failure frees the key, unless something unsafe was done", async (database) => {
  await using repl = await scratchSession(storedIn(database));
  await assert.rejects(repl.run('once("k", () => { sleep(0); throw "No" })'), /No/);
  await assert.rejects(repl.run('once("k", () => { write_file("a.txt", "a"); throw "Half" })'), /Half/);
  await assert.rejects(repl.run('once("k", () => 1)'), /has left in doubt/);
  await repl.run('agent slow() { with timeout = 10ms { once("t", () => sleep(1h)) } }\ntry { slow() } catch (e) {}');
  assert.equal(await repl.run('agent slow() { with { return once("t", () => 2) } }\nslow()'), "2");
});

onBothStores("a run that died before anything unsafe loses its key, and gets the other's result", async (database) => {
  await using job = await stage({ database, body: 'return once("k", () => pay(llm_call("ask " + x)).paid)' });
  await job.killAt("ask 1");
  const { id } = await job.newest();
  assert.deepEqual(await job.run(2), succeeded("re ask 2"));
  assert.deepEqual(await job.symbi("runs", "resume", id), succeeded("re ask 2"));
  assert.deepEqual(job.paid(), ["re ask 2"]);
});

onBothStores("a run that takes over a key gives an idempotent tool the same key", async (database) => {
  await using job = await stage({ database, body: 'once("k", () => pay("rent"))', tool: "idempotent = true" });
  await job.killAt("rent");
  assert.equal((await job.run()).status, 0);
  assert.equal(new Set(job.payments.map(({ key }) => key)).size, 1);
  assert.equal(job.payments.length, 2);
});

onBothStores("others wait for a key that is in doubt, until its run is settled", async (database) => {
  await using job = await stage({ database, body: 'return once("k", () => pay("rent " + x).paid)' });
  await job.killAt("rent");
  const { id } = await job.newest();
  await job.resume();
  const second = await job.run(2);
  assert.equal(second.status, 3);
  assert.match(second.stderr, new RegExp(`waiting for the key "k", which the run ${id.slice(0, 8)} has left in doubt`));
  assert.deepEqual(await job.symbi("runs", "resume", id, "--retry"), succeeded("rent 1"));
  assert.equal((await job.newest()).status, "queued");
  assert.deepEqual(await job.resume(), succeeded("rent 1"));
  assert.deepEqual(job.paid(), ["rent 1", "rent 1"]);
});

onBothStores("pruning forgets a run and keeps its key, which only clearing frees", async (database) => {
  await using job = await stage({ database, body: 'return once("k", () => x)', config: '[runs]\nkeep = "1ms"' });
  await job.run(1);
  await job.symbi("runs", "prune");
  assert.deepEqual(await job.data("runs", "list"), []);
  assert.deepEqual(await job.run(2), succeeded(1));
  const [{ agent, kind, key, standing, value }] = await job.data("state");
  assert.deepEqual([agent, kind, key, standing, value], ["job", "once", "k", "done", 1]);
  await job.symbi("state", "clear", "job", "k");
  assert.deepEqual(await job.run(3), succeeded(3));
});

onBothStores("a wait that could never end is an error, in one run and between two", async (database) => {
  await using repl = await scratchSession(storedIn(database));
  await assert.rejects(repl.run('once("a", () => once("a", () => 1))'), /would wait for ever/);
  const crossed =
    'parallel_map([["a", "b"], ["b", "a"]], (k) => once(k[0], () => { sleep(1ms); once(k[1], () => 1) }))';
  await assert.rejects(repl.run(crossed), /would wait for ever/);

  await using other = await sessionIn(repl.root);
  const nested = (outer: string, inner: string) =>
    `once("${outer}", () => { while len(list_files(".")) == 0 { print("in"); sleep(5ms) }\nonce("${inner}", () => 1) })`;
  const results = Promise.allSettled([repl.run(nested("a", "b")), other.run(nested("b", "a"))]);
  await until(() => repl.stderr.length > 0 && other.stderr.length > 0);
  repl.write("go", "");
  assert.deepEqual((await results).map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
});
