/**
 * Kills `symbi run`, `symbi runs resume` and `symbi serve` in the middle of their work. For a thousand kills:
 * `RUNS=1000 deno task test --filter "random kills"`. `SEED` chooses other points.
 */

import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import * as fc from "fast-check";
import { History } from "../../lib/bridge/handlers/durable/history.ts";
import type { RunSummary, Store } from "../../lib/bridge/store/store.ts";
import { runs } from "../support/arbitrary.ts";
import { BANK_KEY, deliver, mockBank } from "../support/bank.ts";
import { type Database, freshDatabase } from "../support/postgres.ts";
import { startSymbi, symbiBeside, until } from "../support/process.ts";
import { scratchProject } from "../support/project.ts";
import type { Json } from "../support/provider.ts";
import { onBothStores, storedIn, storeOf } from "../support/stores.ts";

const PROJECTS_AT_ONCE = 3;
const [BY_HAND, ...DELIVERED] = ["hand", "first", "second"];

const killPoint = fc.noBias(fc.record({
  /** How many requests the mocks, or deliveries the server, get before it. */
  events: fc.integer({ min: 1, max: 12 }),
  /** Without one, the last of those requests never arrives. */
  milliseconds: fc.option(fc.oneof(fc.nat(4), fc.nat(40)), { nil: undefined, freq: 3 }),
}));

type KillPoint = typeof killPoint extends fc.Arbitrary<infer T> ? T : never;
type Project = { readonly root: string; readonly database?: Database };
type Process = ReturnType<typeof startSymbi>;

/** Runs one process at a time. A point that one of them does not live to see is left for the next. */
class Killer {
  #process?: Process;
  #point?: KillPoint;
  #heard = 0;

  constructor(readonly points: KillPoint[], readonly tally: Map<string, number>) {}

  /** Counts an event, and gives whether it is to have its effect. */
  hear(): boolean {
    this.#heard++;
    const child = this.#process?.child;
    const point = this.#point ??= this.points.pop();
    if (child && point && --point.events === 0) {
      if (point.milliseconds === undefined) child.kill("SIGKILL");
      else pause(point.milliseconds).then(() => child.kill("SIGKILL"));
    }
    return child !== undefined && !child.killed;
  }

  /** It gives up only on a process that has gone silent, and not on one that a busy machine makes slow. */
  async until(isDone: () => unknown): Promise<void> {
    const { output } = this.#process!;
    const progress = () => this.#heard + output.stderr.length;
    while (!await isDone()) {
      const before = progress();
      await until(async () => progress() > before || await isDone(), () => `It has printed: ${output.stderr}`);
    }
  }

  get hasPoints(): boolean {
    return this.points.length > 0 || this.#point !== undefined;
  }

  async run({ root, database }: Project, args: string[], attend?: (process: Process) => Promise<void>) {
    const process = this.#process = startSymbi(root, args);
    try {
      await attend?.(process);
      await this.until(() => hasEnded(process));
    } finally {
      process.child.kill("SIGKILL");
      this.#process = undefined;
    }
    const { status, stderr } = await process.ended;
    if (process.child.signalCode === "SIGKILL") {
      this.#point = undefined;
      database?.expireHolders();
      const command = args.filter((word) => /^(?:run|resume|serve|--retry|--fail)$/.test(word)).join(" ");
      this.tally.set(command, (this.tally.get(command) ?? 0) + 1);
      return;
    }
    assert([0, 3].includes(status), `symbi ${args.join(" ")} ended with ${status}\n${stderr}`);
    if (this.#point) this.#point.events = Math.max(1, this.#point.events);
  }
}

function hasEnded({ child }: Process): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

async function inStore<T>(project: Project, use: (store: Store) => Promise<T>): Promise<T> {
  await using store = await storeOf(project.root);
  return await use(store);
}

/** Decides what is waiting, as the memo asks. Gives the runs that have yet to complete. */
function attendTo(project: Project): Promise<RunSummary[]> {
  return inStore(project, async ({ approvals, runs }) => {
    for (const { id, arguments: { memo } } of await approvals.pending()) {
      await approvals.decide(id, { approved: memo === "approved", by: "tester" });
    }
    const open = (await runs.list({ limit: 100 })).filter(({ status }) => status !== "completed");
    for (const { id, status } of open) assert.notEqual(status, "failed", (await runs.get(id))!.error?.message);
    return open;
  });
}

/** Whether the bank has made any payment that the run has no answer to. Writing a file again does no harm here. */
async function wasPaid(project: Project, run: string, payments: Map<string, string[]>): Promise<boolean> {
  const batches = await inStore(project, ({ runs }) => runs.stepsOf(run));
  return new History(batches.flatMap((batch) => JSON.parse(batch))).steps.values()
    .some(({ intent, outcome }) => intent?.unsafe && !outcome && payments.has((intent.request as Json).arguments?.key));
}

/** Takes one run from the command line and two deliveries to their ends. Gives all that should be the same each time. */
async function completeProject(killer: Killer, database?: Database) {
  await using bank = await mockBank(() => killer.hear());
  using scratch = scratchProject(storedIn(database, bank.files));
  const [{ root }, project] = [scratch, { root: scratch.root, database }];
  const unacknowledged = new Set(DELIVERED);

  async function attendServer(server: Process): Promise<void> {
    await until(() => server.output.stdout.includes("/orders") || hasEnded(server));
    for (const id of unacknowledged) {
      const status = !hasEnded(server) && killer.hear() ? await deliver(server.output.stdout, id) : undefined;
      assert([202, 200, undefined].includes(status), `A delivery was answered with ${status}`);
      if (status) unacknowledged.delete(id);
    }
    const isBusy = async () => (await attendTo(project)).some(({ status }) => ["queued", "running"].includes(status));
    await killer.until(async () => hasEnded(server) || !await pause(100).then(isBusy));
    // Its own `kill` would report the signal, and not the status that the server then ends with.
    if (!server.child.killed && !hasEnded(server)) Deno.kill(server.child.pid!, "SIGTERM");
  }

  await killer.run(project, ["run", "clerk", "--input", JSON.stringify({ order: { id: BY_HAND } })]);
  for (let open; (open = await attendTo(project)).length + unacknowledged.size > 0;) {
    const inDoubt = open.find(({ status }) => status === "in_doubt");
    const byHand = open.find(({ kind, status }) => kind === "run" && status === "queued");
    if (inDoubt) {
      const settling = await wasPaid(project, inDoubt.id, bank.payments) ? "--fail" : "--retry";
      await killer.run(project, ["runs", "resume", inDoubt.id, settling]);
    } else if (byHand && bank.payments.size % 3 > 0) await killer.run(project, ["runs", "resume", byHand.id]);
    else {
      assert(unacknowledged.size > 0 || open.some(({ status }) => status === "queued"), JSON.stringify(open));
      await killer.run(project, ["serve"], attendServer);
    }
  }

  const audit = await symbiBeside(root, ["audit", "verify"]);
  assert.match(audit.stdout, /^\d+ journals: \d+ complete, \d+ incomplete, 0 invalid$/m);
  assert(!(database?.dump() ?? scratch.read(".symbiont/symbi.db")).includes(BANK_KEY));
  return await inStore(project, async ({ runs, state }) => {
    const stored = await Promise.all((await runs.list({ limit: 100 })).map(({ id }) => runs.get(id)));
    return {
      results: stored.map((run) => JSON.parse(run!.result!)),
      payments: new Map(Array.from(bank.payments, ([key, { length }]) => [key, length])),
      charges: new Map(Array.from(bank.charges, ([key, { size }]) => [key, size])),
      tickets: new Set([BY_HAND, ...DELIVERED].flatMap((id) => bank.payments.get(`${id}-ticket`))).size,
      state: (await state.list()).map(({ key, value }) => [key, value]),
    };
  });
}

onBothStores("random kills lose nothing, repeat nothing unsafe, and change no result", async (database) => {
  const tally = new Map<string, number>();
  const undisturbed = await completeProject(new Killer([], tally), database);
  assert.deepEqual(new Set(undisturbed.payments.values()), new Set([1]));
  assert.deepEqual(undisturbed.results.map(({ remembers }) => remembers), Array(3).fill(Array(4).fill(true)));
  assert.equal(undisturbed.tickets, 1);

  const points = await fc.sample(killPoint, runs(database ? 8 : 50));
  const wanted = points.length;
  const lanes = await Promise.allSettled(Array.from({ length: database ? 1 : PROJECTS_AT_ONCE }, async () => {
    const killer = new Killer(points, tally);
    using _stopTheOthers = { [Symbol.dispose]: () => points.length = 0 };
    while (killer.hasPoints) assert.deepEqual(await completeProject(killer, database && freshDatabase()), undisturbed);
  }));
  console.log("Killed:", Object.fromEntries(tally));
  for (const lane of lanes) if (lane.status === "rejected") throw lane.reason;
  assert.equal(tally.values().reduce((a, b) => a + b), wanted);
});
