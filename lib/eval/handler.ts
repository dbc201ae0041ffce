/**
 * Whatever could differ between two executions is a step, and is asked of the run's `EffectHandler`. Those in
 * `bridge/handlers` do it, record it, replay it, store it, or put a test's mock in its place.
 */

import type { Cancellation } from "./tasks/cancellation.ts";
import type { Fiber } from "./tasks/fiber.ts";
import type { Task } from "./tasks/task.ts";
import type { TaskPath } from "./tasks/task_path.ts";

/** The task that takes a step. The step's number is the path's latest. */
export interface StepSite {
  readonly fiber: Fiber;
  readonly taskPath: TaskPath;
}

export interface Step<T = unknown> {
  /** Recordings store this name, and the shape of its request and outcome. */
  readonly effect: string;
  /** As plain data, made only if it is wanted: all that the outcome depends on, and all that the effect gives away. */
  readonly request?: () => object;
  /** A recording leaves it out, and a replay asks today's project. */
  readonly unrecorded?: true;
  /** The store leaves it out, and a run that is resumed takes it again. It must not wait. */
  readonly unstored?: true;
  /** Whether an outcome that is no error tells of a failure all the same, and of which kind. */
  setback?(outcome: T): "outage" | "failure" | undefined;
  /** For an outcome that is not plain JSON. */
  readonly codec?: { encode(outcome: T): unknown; decode(stored: unknown): T };
}

export interface AsyncStep<T> extends Step<T> {
  /** Other tasks get a turn only if it gives a promise. */
  perform(signal: AbortSignal): T | Promise<T>;
  /** Stands in for `perform` in a test. */
  readonly mock?: () => T | Task<T>;
  /** What errors call it, if stopping it part of the way could leave work half done. */
  readonly unbroken?: string;
  /** What a terminal says that it is waiting for, if it takes long. */
  readonly waitsFor?: string;
  /** What a person is told that it is, if it must not be done twice. */
  readonly unsafe?: string;
  /** It gives a file's content, and a large one is stored by its hash. */
  readonly rereads?: true;
  /** It waits for a person, which counts against no time limit. */
  readonly isUntimed?: true;
  /** It only waits for so many milliseconds. */
  readonly sleeps?: number;
}

export interface EffectHandler {
  /** What the run now does it has done before, or will do again. None of it is shown or journaled. */
  readonly isReplaying: boolean;
  sync<T>(site: StepSite, step: Step<T>, live: () => T): T;
  async<T>(site: StepSite, step: AsyncStep<T>): Task<T>;
  /** For what is asked often and seldom changes. */
  standing<T>(step: Step, live: () => T): T;
  /** Sets a deadline for the site's fiber. Gives the function that calls it off. */
  deadline(site: StepSite, milliseconds: number, expire: () => void): () => void;
  /** A run has begun that nothing waits for but the session. */
  begin(site: StepSite): void;
  /** Cancels such a run from outside. */
  interrupt(site: StepSite, reason: Cancellation): void;
  /** Hears of each unit of work of such a run, or of its children. */
  progress(site: StepSite): void;
  /** Hears the name of the journal that a resumed call goes on in. */
  sequelOpened?(name: string): void;
}
