/** A run that this process holds: its log, and what the store is told when an execution is over. */

import { Failure } from "../../base/diagnostic.ts";
import { renderLocation } from "../../base/render.ts";
import { listed } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { LostRun } from "../../bridge/disk_fault.ts";
import { History, historyIn } from "../../bridge/handlers/durable/history.ts";
import { StepLog } from "../../bridge/handlers/durable/log.ts";
import { stepsToReopen } from "../../bridge/handlers/durable/reopening.ts";
import { beforeDying } from "../../bridge/signals.ts";
import { type NewRun, type Release, type Runs, shortId, type StoredError } from "../../bridge/store/store.ts";
import type { RunEvent } from "../../eval/events.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Workspace } from "../workspace.ts";
import { EventLog } from "./event_log.ts";
import { execute, type Execution, type Outcome } from "./execution.ts";

/** How soon a run hears that another process has cancelled it, if it writes nothing meanwhile. */
const WANTED_CHECK_MS = 500;

/** After a write has failed, so that a full disk is not tried without pause. */
const AFTER_FAULT_MS = 5000;

/** How an execution ended. */
export interface Ending extends Release {
  readonly id: string;
  /** Of the run itself, and not of a message or an error value. */
  readonly failure?: Failure;
}

export class HeldRun {
  readonly log: StepLog;
  history: History = new History();
  readonly #events: EventLog;
  #onProgress?: () => void;
  /** Absent until the run has a row. */
  #runs?: Runs;

  /**
   * With `first`, it is new, and is stored only when it has something to write. The bridge must be that of the
   * workspace that executes it, which may know more secrets than another.
   */
  constructor(public bridge: Bridge, readonly id: string, readonly first?: () => NewRun) {
    this.log = new StepLog({
      append: async (entries, isDurable) => (await this.#stored()).append(id, entries, isDurable),
      secrets: () => this.bridge.secrets,
    });
    this.#events = new EventLog(() => this.isStored, async (events) => {
      await (await bridge.store.open()).events.add(id, events);
      this.#onProgress?.();
    });
  }

  get isStored(): boolean {
    return !this.first || this.#runs !== undefined;
  }

  async #stored(): Promise<Runs> {
    if (this.#runs) return this.#runs;
    const { runs } = await this.bridge.store.open();
    if (this.first) await runs.add(this.first(), "running");
    return this.#runs = runs;
  }

  async readHistory(): Promise<void> {
    const batches = await (await this.#stored()).stepsOf(this.id);
    this.log.length = batches.reduce((length, batch) => length + batch.length, 0);
    this.history = historyIn(batches, this.bridge.secrets, this.bridge.store.clock.now());
  }

  /** Has the steps that failed taken again. Gives whether there were any. */
  reopen(worthRetrying: "outage" | "failure"): boolean {
    const entry = { type: "reopened", steps: stepsToReopen(this.history, worthRetrying) } as const;
    if (entry.steps.length === 0) return false;
    this.history.add(entry);
    this.log.add(entry);
    return true;
  }

  async execute(workspace: Workspace, execution: Omit<Execution, "id" | "history" | "log">): Promise<Ending> {
    const { id, history, log } = this;
    this.#onProgress = execution.onProgress;
    const onEvent = (event: RunEvent) => (this.#events.add(event), execution.onEvent?.(event));
    const check = () => this.#runs?.isWanted(id).then((isWanted) => isWanted || log.onStop(), () => {});
    const timer = setInterval(check, WANTED_CHECK_MS);
    const whileWaiting = this.bridge.project.switches.foreground ? () => this.#failOnCtrlC() : undefined;
    try {
      const outcome = await execute(workspace, { ...execution, id, history, log, onEvent, whileWaiting });
      return { id, ...this.#endingOf(outcome) };
    } finally {
      clearInterval(timer);
      await this.#events.flush();
    }
  }

  /** A run that is killed goes back in the queue. One that its user has stopped must not go on unasked. */
  #failOnCtrlC(): Disposable {
    const error = { code: "cancelled", message: "Stopped by Ctrl-C" };
    return beforeDying((signal) => signal === "SIGINT" && this.#runs?.release(this.id, { status: "failed", error }));
  }

  #endingOf({ halt, result, lost }: Outcome): Omit<Ending, "id"> {
    if (halt?.status === "interrupted") {
      const { code, message, hint, resumes } = halt.reason;
      const { failure = new Failure(code, message, hint) } = result;
      return resumes ? this.putBack(failure) : failedWith(failure);
    }
    if (halt) {
      const { status, due, waits } = halt;
      const note = this.bridge.mask(listed([...new Set(waits.map(({ message }) => message))], "and"));
      return { status, due, note, awaits: waits.flatMap(({ topic }) => topic ?? []) };
    }
    if (result.failure) return failedWith(result.failure);
    const { json, error = lost } = result.value;
    return error
      ? { status: "failed", result: json, error: storedError(error) }
      : { status: "completed", result: json };
  }

  /** If it rejects, the run is still held, and it can be called again. */
  async release(ending: Ending): Promise<Ending> {
    try {
      // The store must hear that this process is done with a run, even one that it has lost.
      await this.log.drain().catch((thrown) => thrown instanceof LostRun || Promise.reject(thrown));
      const runs = await this.#stored();
      await this.#events.flush();
      const status = await runs.release(this.id, ending);
      return status === "cancelled" ? { id: this.id, status } : ending;
    } catch (thrown) {
      if (thrown instanceof LostRun) return { id: this.id, ...this.putBack(thrown) };
      throw thrown;
    }
  }

  putBack(failure: Failure): Omit<Ending, "id"> {
    const due = this.bridge.store.clock.now() + (failure.code === "cancelled" ? 0 : AFTER_FAULT_MS);
    return { status: "queued", due, note: failure.message, failure };
  }

  /** For a process that is about to end, and cannot wait for the store to be mended. Its end lets go of the run. */
  async leave(ending: Ending): Promise<Ending> {
    const left = await this.release(ending).catch((thrown): Ending => ({
      id: this.id,
      ...this.putBack(ending.status === "queued" ? ending.failure! : asFailure(thrown)),
    }));
    if (left.status === "queued" && left.failure && this.isStored) {
      const next = `The run is kept. To go on: symbi runs resume ${shortId(this.id)}`;
      left.failure.hint = [left.failure.hint, next].filter(Boolean).join("\n");
    }
    return left;
  }
}

export function failedWith(failure: Failure): Omit<Ending, "id"> {
  return { status: "failed", error: storedError(failure), failure };
}

function storedError({ code, message, hint, location }: Failure): StoredError {
  return { code, message, hint, at: location && renderLocation(location) };
}
