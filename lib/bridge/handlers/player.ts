/**
 * Answers each step from a recording. A step finds its line by its task path and number. If edited code has shifted
 * those, it takes the first free line of its strand that has the same request.
 */

import { Failure } from "../../base/diagnostic.ts";
import type { AsyncStep, Step, StepSite } from "../../eval/handler.ts";
import { type Cancellation, Interrupted } from "../../eval/tasks/cancellation.ts";
import { unwrap } from "../../eval/tasks/fiber.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { canonicalJson } from "../journal/canonical.ts";
import type { Arrivals } from "./arrivals.ts";
import { LiveHandler } from "./live.ts";
import { settlementIn } from "./outcomes.ts";
import { type EffectLine, lineFor, type Recording } from "./recording.ts";
import { inputOf, isBackground, strandOf, Timeouts } from "./strands.ts";

/** These show nothing of what a script did, so a replay can do without their lines. */
const INCIDENTAL: ReadonlySet<string> = new Set(
  ["agent", "journal", "journal_sync", "journal_end", "sleep", "turn", "provider", "timeout", "cancel"],
);

/** A request that the recording has no answer to. */
export interface Miss {
  readonly asked: EffectLine;
  /** The one that its strand made instead. */
  readonly recorded?: EffectLine;
}

export class Player extends LiveHandler {
  /** The first. */
  miss?: Miss;
  readonly #timeouts = new Timeouts();
  /** The lines that nothing has taken, in order, with what a request must match. */
  readonly #free = new Map<number, string>();
  readonly #byIdentity = new Map<string, number>();
  /** In reverse. */
  readonly #byRequest = new Map<string, number[]>();
  /** The steps that only a cancellation can end. */
  readonly #held = new Set<EffectLine>();
  readonly #standing = new Map<string, EffectLine>();
  #standingReadTo = 0;

  /** `plain` takes out of a text what may differ between two executions that are the same. */
  constructor(readonly recording: Recording, readonly arrivals: Arrivals, readonly plain: (text: string) => string) {
    super();
    for (const [at, line] of recording.lines.entries()) {
      if (!("effect" in line)) continue;
      this.#free.set(at, this.#keyOf(line, strandOf(line.task)));
      if (line.step !== undefined) this.#byIdentity.set(`${line.task} ${line.step}`, at);
    }
    for (const [at, key] of [...this.#free].reverse()) {
      this.#byRequest.getOrInsert(key, []).push(at);
    }
  }

  /** The input that begins now has its output on this line. */
  readStandingUpTo(end: number): void {
    for (; this.#standingReadTo < end; this.#standingReadTo++) {
      const line = this.recording.lines[this.#standingReadTo];
      if ("effect" in line && line.task === "") this.#standing.set(line.effect, line);
    }
  }

  /** An input has not ended where it once did. If it waits for what was then cancelled, that is a miss. */
  giveUpOn(input: number): void {
    const asked = this.#held.values().find(({ task }) => inputOf(task) === input && !isBackground(task));
    if (asked) this.missed(asked);
  }

  /** What the recorded session did, and this one has not. */
  unused(): EffectLine[] {
    return this.unasked().filter(({ unfinished }) => !unfinished);
  }

  /** With what it only began. */
  unasked(): EffectLine[] {
    return Array.from(this.#free.keys(), (at) => this.lineAt(at))
      .filter(({ effect, task }) => !INCIDENTAL.has(effect) && task !== "");
  }

  override sync<T>(site: StepSite, step: Step<T>, live: () => T): T {
    if (step.unrecorded) return live();
    const asked = lineFor(site, step);
    const at = this.take(asked);
    if (at !== undefined) return unwrap(settlementIn<T>(this.lineAt(at)));
    if (INCIDENTAL.has(step.effect)) return live();
    throw this.missed(asked);
  }

  override standing<T>({ effect }: Step, live: () => T): T {
    if (this.recording.legacy?.predates(effect)) return undefined as T;
    return this.#standing.has(effect) ? unwrap(settlementIn<T>(this.#standing.get(effect)!)) : live();
  }

  override *async<T>(site: StepSite, step: AsyncStep<T>): Task<T> {
    if (step.unrecorded) return yield* super.async(site, step);
    const asked = lineFor(site, step);
    const at = this.take(asked);
    if (at === undefined) return yield* this.#unrecorded<T>(site, asked);
    const line = this.lineAt(at);
    if (line.unfinished) return yield* this.#hold(site, asked, this.recording.legacy ? undefined : step.unbroken);
    if (line.work === undefined) return unwrap(settlementIn(line, step.codec));
    return yield* site.fiber.waitFor<T>((settle) => {
      const withdraw = this.arrivals.wait(at, line, () => settle(settlementIn(line, step.codec)));
      return () => {
        withdraw();
        this.#giveBack(at);
      };
    }, step.unbroken);
  }

  /** It fires when it did, and not by the clock. */
  override deadline(site: StepSite, milliseconds: number, expire: () => void): () => void {
    const request = this.#timeouts.next(this.strandOf(site.taskPath.text), milliseconds);
    const at = this.take(lineFor(site, { effect: "timeout", request: () => request }));
    return at === undefined ? () => {} : this.arrivals.wait(at, this.lineAt(at), expire);
  }

  override begin({ fiber, taskPath }: StepSite): void {
    for (let at; (at = this.take({ effect: "cancel", task: taskPath.text, step: 0 })) !== undefined;) {
      const line = this.lineAt(at);
      this.arrivals.wait(at, line, () => fiber.cancel(line.value as Cancellation));
    }
  }

  override progress({ taskPath }: StepSite): void {
    const { arrivals } = this;
    const { legacy, lines } = this.recording;
    if (!legacy || legacy.countsWork(taskPath.text, lines[arrivals.nextLine ?? 0])) arrivals.progress();
  }

  *#unrecorded<T>(site: StepSite, asked: EffectLine): Task<T> {
    if (asked.effect === "sleep") {
      return yield* site.fiber.waitFor<T>((settle) => {
        this.arrivals.sleep(() => settle({ value: undefined as T }));
        return () => {};
      });
    }
    if (INCIDENTAL.has(asked.effect)) return undefined as T;
    if (this.isPastItsEnd(asked)) return yield* this.#hold(site, asked);
    throw this.missed(asked);
  }

  /** Whether the recorded task was stopped before it came to this step. */
  protected isPastItsEnd({ task }: EffectLine): boolean {
    return this.recording.legacy?.wasCancelled(this.strandOf(task)) ?? false;
  }

  #hold({ fiber }: StepSite, asked: EffectLine, unbroken?: string): Task<never> {
    this.#held.add(asked);
    return fiber.waitFor<never>(() => () => this.#held.delete(asked), unbroken);
  }

  protected nextOf({ task }: EffectLine): EffectLine | undefined {
    const strand = this.strandOf(task);
    return this.#free.keys().map((at) => this.lineAt(at))
      .find((line) => !INCIDENTAL.has(line.effect) && strandOf(line.task) === strand);
  }

  protected missed(asked: EffectLine): Failure {
    const recorded = this.nextOf(asked);
    const stop = recorded ? undefined : this.recording.legacy?.stopOf(asked.task);
    if (stop) return new Interrupted(stop);
    this.miss ??= { asked, recorded };
    return new Failure("offline", `The recording has no answer to this ${asked.effect} request`);
  }

  protected take(asked: EffectLine): number | undefined {
    const key = this.#keyOf(asked, this.strandOf(asked.task));
    let at = this.#byIdentity.get(`${asked.task} ${asked.step}`);
    if (at === undefined || this.#free.get(at) !== key) {
      const candidates = this.#byRequest.get(key) ?? [];
      do at = candidates.pop(); while (at !== undefined && !this.#free.has(at));
    }
    if (at !== undefined) this.#free.delete(at);
    return at;
  }

  /** Edited code was cancelled where the recorded code was not, so the line may be that of a later attempt. */
  #giveBack(at: number): void {
    const line = this.lineAt(at);
    const key = this.#keyOf(line, strandOf(line.task));
    this.#free.set(at, key);
    this.#byRequest.get(key)!.push(at);
  }

  #keyOf({ effect, request = {}, digest, task }: EffectLine, strand: string): string {
    const compared = this.recording.legacy?.comparable(effect, request) ?? request;
    // A cancellation is meant for one run, and for no other of its strand.
    return `${effect === "cancel" ? task : strand} ${effect} ${digest ?? canonicalJson(compared, this.plain)}`;
  }

  strandOf(taskPath: string): string {
    return this.recording.legacy?.strandOf(taskPath) ?? strandOf(taskPath);
  }

  protected lineAt(at: number): EffectLine {
    return this.recording.lines[at] as EffectLine;
  }
}
