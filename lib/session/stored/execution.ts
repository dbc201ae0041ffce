/** One execution of a stored run, from its start until it ends or must wait. */

import type { Failure } from "../../base/diagnostic.ts";
import { DurableHandler, type Halt, type Settling } from "../../bridge/handlers/durable/durable.ts";
import type { History } from "../../bridge/handlers/durable/history.ts";
import type { StepLog } from "../../bridge/handlers/durable/log.ts";
import { attempted } from "../../bridge/handlers/outcomes.ts";
import type { RunContext, UserInteraction } from "../../eval/context.ts";
import type { RunEvent } from "../../eval/events.ts";
import { isErrorValue, throwIfErrorValue } from "../../eval/failures.ts";
import { writeJson } from "../../eval/json_write.ts";
import { show } from "../../eval/show.ts";
import type { Cancellation } from "../../eval/tasks/cancellation.ts";
import { type Settlement, settlementOf } from "../../eval/tasks/fiber.ts";
import { type Run, runOf } from "../../runtime/run.ts";
import type { FromOutside } from "../../runtime/spec.ts";
import { type Job, type Presenter, startJob } from "../jobs.ts";
import type { Workspace } from "../workspace.ts";
import type { Work } from "./work.ts";

export const FIRST_TASK = "1";

/** How whoever executes a run follows and stops it. */
export interface ExecutionOptions {
  readonly user?: UserInteraction;
  readonly settling?: Settling;
  /** A sleep of so many milliseconds parks the run. By default none does. */
  readonly longSleep?: number;
  /** Hears the result as soon as there is one, while messages may still be on their way. */
  onResult?(json: string, work: Work): void;
  onEvent?(event: RunEvent): void;
  /** Hears that more of its events are in the store. */
  onProgress?(): void;
  /** Its reason is a `Cancellation`. */
  readonly signal?: AbortSignal;
}

interface Answer {
  /** A script may have none. */
  readonly json?: string;
  /** Of an error value. */
  readonly error?: Failure;
}

export interface Outcome {
  readonly halt?: Halt;
  readonly result: Settlement<Answer>;
  /** Of the first message that failed. */
  readonly lost?: Failure;
}

export interface Execution extends ExecutionOptions {
  readonly id: string;
  readonly work: Work;
  readonly job: Job;
  readonly history: History;
  readonly log: StepLog;
  whileWaiting?(): Disposable;
}

/** Resolves when nothing is left of the run or of its messages. */
export async function execute(workspace: Workspace, execution: Execution): Promise<Outcome> {
  const { id, work, job, history, log, user, settling, longSleep = Infinity, signal, whileWaiting } = execution;
  const { onEvent = () => {} } = execution;
  const live = new Set<Run>();
  let lost: Failure | undefined;
  const handler = new DurableHandler({
    history,
    log,
    scheduler: workspace.runtime.scheduler,
    clock: workspace.bridge.store.clock,
    settling,
    longSleep,
    whileWaiting,
    onBegin(site): void {
      const run = runOf(site as RunContext);
      live.add(run);
      if (work.kind === "call" && work.isFromOutside) run.events.watch(onEvent);
      else run.events.listen((event) => event && onEvent(event));
      settlementOf(run.result).then(({ failure }) => {
        live.delete(run);
        if (run.parentId) lost ??= failure;
      });
    },
    stop: (reason) => live.forEach((run) => run.stop(reason)),
  });
  const root = startJob(workspace, job, answerOf(work), { ...originOf(id, work), handler, user });

  const stop = () => handler.stop(signal!.reason as Cancellation);
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  const result = await settlementOf(root.result);
  if (!result.failure && result.value.json !== undefined) execution.onResult?.(result.value.json, work);
  using _shown = live.size > 0 ? user?.waiting("messages") : undefined;
  while (live.size > 0) await Promise.all(Array.from(live, ({ result }) => settlementOf(result)));
  signal?.removeEventListener("abort", stop);
  return { halt: handler.halt, result, lost };
}

export function originOf(id: string, work: Work): Partial<FromOutside> {
  const cooperative = work.kind !== "run" || (work.cooperative ?? false);
  return { kind: work.kind === "delivery" ? "delivery" : "input", cooperative, storedAs: id, taskPath: FIRST_TASK };
}

export function answerOf(work: Work): Presenter<Answer> {
  return ({ kind, value }, meter) => {
    if (work.agent === undefined && (kind !== "value" || value === null)) return {};
    const written = attempted(() => writeJson(value, meter));
    // Nobody waits for the result of a delivery, so one that JSON cannot hold is no reason to fail.
    if (written.failure && work.kind !== "delivery") throw written.failure;
    const json = written.failure ? JSON.stringify(show(value, meter, { budget: 2000 })) : written.value;
    return { json, error: isErrorValue(value) ? attempted(() => throwIfErrorValue(value, meter)).failure : undefined };
  };
}
