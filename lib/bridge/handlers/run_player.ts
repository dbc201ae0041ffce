/** Plays the recording of a stored run, which lacks what the store leaves out. */

import type { Failure } from "../../base/diagnostic.ts";
import type { AsyncStep, Step, StepSite } from "../../eval/handler.ts";
import { type Cancellation, cancelledBecause, Interrupted } from "../../eval/tasks/cancellation.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Arrivals } from "./arrivals.ts";
import { Chance } from "./durable/chance.ts";
import { digestOf } from "./durable/history.ts";
import { Player } from "./player.ts";
import { type EffectLine, lineFor, type Recording } from "./recording.ts";
import { Counts, strandOf } from "./strands.ts";

/** What ends the replay of a run that has no end of its own. */
export const END_OF_STEPS: Cancellation = cancelledBecause("the stored run went no further");

export class RunPlayer extends Player {
  readonly #run = this.recording.header.run!;
  readonly #chance = new Chance(() => this.#run.seed);
  readonly #clocks = new Counts();
  /** Each strand's latest. */
  readonly #readings = new Map<string, unknown>();
  readonly #hasDigests = this.recording.lines.some((line) => "digest" in line);
  /** The effect of each step that the store has no request of, by its identity. */
  readonly #bare = new Map(
    this.recording.lines.filter((line) => "effect" in line).filter(({ request, digest }) => !request && !digest)
      .map(({ task, step, effect }) => [`${task} ${step}`, effect]),
  );

  /** `refer` is what the store does to secrets before it takes a digest. */
  constructor(
    recording: Recording,
    arrivals: Arrivals,
    plain: (text: string) => string,
    readonly refer: (text: string) => string,
  ) {
    super(recording, arrivals, plain);
  }

  override sync<T>(site: StepSite, step: Step<T>, live: () => T): T {
    if (step.effect === "random") return this.#chance.random(site.taskPath) as T;
    if (step.effect === "id") return this.#chance.uuid(site.taskPath) as T;
    return step.effect === "clock" ? this.#readClock(site) as T : super.sync(site, step, live);
  }

  override async<T>(site: StepSite, step: AsyncStep<T>): Task<T> {
    // Such a step stays within the process: it reads a secret, or memory that is kept off the disk.
    return super.async(site, step.unstored ? { ...step, unrecorded: true } : step);
  }

  /** A reading that is missing was the same as the one before. */
  #readClock(site: StepSite): unknown {
    const strand = strandOf(site.taskPath.text);
    const at = this.take(lineFor(site, { effect: "clock", request: () => ({ count: this.#clocks.next(strand) }) }));
    if (at !== undefined) this.#readings.set(strand, this.lineAt(at).value);
    return this.#readings.get(strand) ?? this.#run.created;
  }

  protected override take(asked: EffectLine): number | undefined {
    const { effect, request, task, step } = asked;
    if (this.#bare.get(`${task} ${step}`) === effect) return super.take({ ...asked, request: undefined });
    const at = super.take(asked);
    if (at !== undefined || !request || !this.#hasDigests) return at;
    const digest = digestOf(effect, request, this.refer);
    return digest === undefined ? undefined : super.take({ ...asked, digest });
  }

  protected override isPastItsEnd(asked: EffectLine): boolean {
    return this.#run.unfinished === true && !this.nextOf(asked);
  }

  protected override missed(asked: EffectLine): Failure {
    return this.isPastItsEnd(asked) ? new Interrupted(END_OF_STEPS) : super.missed(asked);
  }
}
