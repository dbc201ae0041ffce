/**
 * Three workers work off a queue while they are killed and PostgreSQL crashes. Nothing hurries their heartbeats. For
 * the full size: `RUNS=2000 deno test -A tests/postgres/chaos_test.ts`.
 */

import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { stage } from "../durable/stage.ts";
import { runs } from "../support/arbitrary.ts";
import { NO_POSTGRES, startPostgres } from "../support/postgres.ts";
import { frontDesk, startWorker } from "./cluster.ts";

const { numRuns: RUNS } = runs(90);
const [KILLS, RESTARTS] = [Math.max(3, Math.floor(RUNS / 100)), Math.max(1, Math.floor(RUNS / 500))];

/** Only so that a failure does not hang. */
const LONGEST_STANDSTILL_MS = 180_000;

const BODY = `
  let said = llm_call("ask " + x)
  try { pay("order " + x) } catch (e) { if !contains(e.message, "marked that as failed") { throw e } }
  state.update("count " + x % 10, (n) => (n ?? 0) + 1)
  return [said, once("group " + x % 10, () => x % 10)]`;

Deno.test({
  name: "three workers lose no run and repeat no payment, while they are killed and PostgreSQL crashes",
  ignore: NO_POSTGRES,
  async fn() {
    using server = startPostgres();
    await using job = await stage({ database: server.database(), body: BODY });
    await using desk = await frontDesk(job.root);
    const ids = await Array.fromAsync({ length: RUNS }, (_, x) => desk.queue(x));
    const startedAt = performance.now();
    const workers = [0, 1, 2].map(() => startWorker(job.root));
    await using _stopping = {
      [Symbol.asyncDispose]: async () => void await Promise.all(workers.map((each) => each[Symbol.asyncDispose]())),
    };
    const tally = { kills: 0, restarts: 0, inDoubt: 0 };
    const isDue = (done: number, of: number) => done < of && job.payments.length >= RUNS * (done + 1) / (of + 1);

    /** As an operator would, who asks the bank. */
    async function settle(id: string) {
      const wasPaid = job.paid().includes(`order ${ids.indexOf(id)}`);
      const { status, stderr } = await job.symbi("runs", "resume", id, wasPaid ? "--fail" : "--retry");
      assert.equal(status, 0, stderr);
      tally.inDoubt++;
    }

    let finishedAt: number | undefined;
    for (let [completed, movedAt] = [0, Date.now()]; completed < RUNS; await pause(50)) {
      if (isDue(tally.kills, KILLS)) {
        const turn = tally.kills++ % workers.length;
        await workers[turn][Symbol.asyncDispose]();
        workers[turn] = startWorker(job.root);
      }
      if (isDue(tally.restarts, RESTARTS)) {
        await server.stop();
        await server.start();
        tally.restarts++;
      }
      const counts = await desk.store.runs.counts().catch(() => undefined);
      if (!counts) continue;
      const [failed] = counts.failed ? await desk.store.runs.list({ status: "failed", limit: 1 }) : [];
      assert(!failed, failed && (await desk.store.runs.get(failed.id))!.error!.message);
      for (const [turn, { child, ended }] of workers.entries()) {
        if (child.exitCode === null) continue;
        // Only one that starts while the database is down may end, and a supervisor would start it again.
        const { stdout, stderr } = await ended;
        assert(stdout === "" && /^Error: Cannot use the database/.test(stderr), stderr);
        workers[turn] = startWorker(job.root);
      }
      if (!counts.queued && !counts.running) {
        finishedAt ??= performance.now();
        for (const { id } of await desk.store.runs.list({ status: "in_doubt", limit: RUNS })) await settle(id);
      }
      if (counts.completed && counts.completed > completed) [completed, movedAt] = [counts.completed, Date.now()];
      assert(Date.now() - movedAt < LONGEST_STANDSTILL_MS, JSON.stringify(counts));
    }

    assert.deepEqual([tally.kills, tally.restarts], [KILLS, RESTARTS]);
    assert.deepEqual(job.paid().sort(), ids.map((_, x) => `order ${x}`).sort());
    for (const [x, id] of ids.entries()) {
      assert.deepEqual(JSON.parse((await desk.store.runs.get(id))!.result!), [`re ask ${x}`, x % 10]);
    }
    assert.equal((await desk.store.state.list()).reduce((sum, { value }) => sum + JSON.parse(value), 0), RUNS);
    const [journals] = /^[\d,]+ journals: .*$/m.exec((await job.symbi("audit", "verify")).stdout)!;
    assert.match(journals, / 0 invalid$/);
    const seconds = Math.round((finishedAt! - startedAt) / 1000);
    console.log({
      runs: RUNS,
      ...tally,
      payments: job.payments.length,
      prompts: job.prompts().length,
      seconds,
      journals,
    });
  },
});
