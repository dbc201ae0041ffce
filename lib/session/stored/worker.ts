/** A server's work: it executes the stored runs as they fall due, whichever process stored them. */

import { setTimeout as pause } from "node:timers/promises";
import { Quantity } from "../../base/quantity.ts";
import { shorten } from "../../base/text.ts";
import type { Settling } from "../../bridge/handlers/durable/durable.ts";
import type { Release, Runs, StoredRun } from "../../bridge/store/store.ts";
import { type Bodies, LARGE_BYTES } from "../../bridge/webhooks/bodies.ts";
import type { Cancellation } from "../../eval/tasks/cancellation.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { roomForPayloads } from "../../runtime/webhooks/delivery.ts";
import { describeEnding, logLine, runName } from "../../runtime/webhooks/log.ts";
import type { Workspace } from "../workspace.ts";
import { type Ending, HeldRun } from "./held_run.ts";
import type { Resumer } from "./resuming.ts";
import { Totals } from "./totals.ts";

const PRUNE_EVERY_MS = 3_600_000;
const AFTER_FAULT_MS = 2000;
const GIVE_WAY_MS = 30_000;
const GIVE_WAY_STEP_MS = 250;
const LONG_SLEEP_MS = 60_000;

/** After each outage in turn. The last holds for any more. */
const BACK_OFF_MS = [2000, 10_000, 60_000, 300_000, 1_800_000, 7_200_000];

const GIVEN_UP: Cancellation = { code: "cancelled", message: "Its server was stopped", resumes: true };

const UNRELEASED: Release = { status: "queued", note: "Its ending could not be stored" };

export class Worker {
  /** Hears the id of a run whose events or status it has stored. */
  onChange: (id: string) => void = () => {};
  readonly totals: Totals = new Totals();
  #resumer: Resumer;
  /** With the size of each one's input. */
  readonly #running = new Map<Promise<void>, number>();
  readonly #giveUp = new AbortController();
  #loop?: Promise<void>;
  #nudge = new AbortController();
  #isClosing = false;

  constructor(resumer: Resumer, readonly runs: Runs, readonly bodies: Pick<Bodies, "areArriving">) {
    this.#resumer = resumer;
  }

  get host(): Workspace {
    return this.#resumer.host;
  }

  /** Runs that are under way stay where they are. */
  moveTo(resumer: Resumer): void {
    this.#resumer = resumer;
  }

  start(): void {
    this.#loop ??= this.#work();
  }

  /** Has it look at the queue now. */
  nudge(): void {
    this.#nudge.abort();
  }

  stopTaking(): void {
    this.#isClosing = true;
    this.nudge();
  }

  /** The runs under way finish, and those in the queue stay there. The signal puts the first kind back too. */
  async close(signal?: AbortSignal): Promise<void> {
    const giveUp = () => this.#giveUp.abort(GIVEN_UP);
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    this.stopTaking();
    await this.#loop;
    await Promise.all(this.#running.keys());
  }

  async #work(): Promise<void> {
    const { keep } = this.host.bridge.project.config.runs;
    for (let pruneAt = 0; !this.#isClosing;) {
      const { signal } = this.#nudge = new AbortController();
      try {
        for (let id: string | undefined; this.#hasRoom() && (id = await this.runs.takeDue());) await this.#begin(id);
        if (Date.now() > pruneAt) {
          pruneAt = Date.now() + PRUNE_EVERY_MS;
          await this.runs.prune(this.host.bridge.store.clock.now() - keep.amount);
        }
      } catch (thrown) {
        this.#report("store", asFailure(thrown).message);
        await pause(AFTER_FAULT_MS);
      }
      await this.runs.whenDue(signal);
    }
  }

  #hasRoom(): boolean {
    const { config } = this.host.bridge.project;
    const bytes = this.#running.values().reduce((sum, size) => sum + size, 0);
    return !this.#isClosing && this.#running.size < config.runs.concurrency && bytes < roomForPayloads(config);
  }

  async #begin(id: string): Promise<void> {
    const stored = await this.#insist(() => this.runs.get(id));
    if (!stored) return;
    this.execute(stored);
    // Senders get their answers while a long queue is worked off.
    await this.host.runtime.scheduler.machine.nextTurn();
  }

  /** Of a run that this process has taken, whether or not there is room. It never rejects. */
  execute(stored: StoredRun, settling?: Settling): Promise<void> {
    const running = this.#execute(stored, settling).finally(() => {
      this.#running.delete(running);
      this.onChange(stored.id);
      this.nudge();
    });
    this.#running.set(running, stored.start.length);
    return running;
  }

  async #execute(stored: StoredRun, settling?: Settling): Promise<void> {
    if (stored.start.length > LARGE_BYTES) await this.#giveWay();
    const run = new HeldRun(this.host.bridge, stored.id);
    const options = {
      settling,
      longSleep: LONG_SLEEP_MS,
      signal: this.#giveUp.signal,
      onEvent: this.totals.count,
      onProgress: () => this.onChange(stored.id),
    };
    const ending = await this.#retried(run, stored, await this.#resumer.resume(this.runs, run, stored, options));
    const { status, result, error, note } = await this.#insist(() => run.release(ending)) ?? UNRELEASED;
    this.totals.countExecution(status);
    this.#report(runName(stored.id), describeEnding(stored.agent, status, error?.message ?? result ?? note, error?.at));
  }

  /** Nothing else happens while a large input is read. Senders go first, since they will not wait for long. */
  async #giveWay(): Promise<void> {
    const until = Date.now() + GIVE_WAY_MS;
    do await pause(GIVE_WAY_STEP_MS); while (this.bodies.areArriving && Date.now() < until);
  }

  /** A run that an outage has failed is put off, and goes on from the call that failed. */
  async #retried(run: HeldRun, { retries }: StoredRun, ending: Ending): Promise<Ending> {
    if (ending.status !== "failed" || retries >= this.host.bridge.project.config.runs.retries) return ending;
    const hasHistory = await run.log.drain().then(() => run.readHistory()).then(() => true, () => false);
    if (!hasHistory || !run.reopen("outage")) return ending;
    const milliseconds = BACK_OFF_MS[retries] ?? BACK_OFF_MS.at(-1)!;
    const note = `another try in ${Quantity.ofMilliseconds(milliseconds)}. ${shorten(ending.error!.message, 500)}`;
    const due = run.bridge.store.clock.now() + milliseconds;
    return { id: ending.id, status: "waiting", due, note, retries: retries + 1 };
  }

  /** No other process can take a run while this one lives, so it must not be dropped because the disk is full. */
  async #insist<T>(act: () => Promise<T>): Promise<T | undefined> {
    for (;;) {
      try {
        return await act();
      } catch (thrown) {
        this.#report("store", asFailure(thrown).message);
        if (this.#isClosing) return undefined;
        await pause(AFTER_FAULT_MS);
      }
    }
  }

  #report(subject: string, text: string): void {
    this.host.runtime.print(logLine(subject, text));
  }
}
