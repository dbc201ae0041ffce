/**
 * Decides where the program stops, and holds it there.
 *
 * A stop is a wait for plumbing, so every task stands still, and nothing that arrives is let in. The program's clock
 * stands still too. What was already under way outside, such as a request or a tool, goes on, and its outcome waits.
 */

import type { Failure } from "../../base/diagnostic.ts";
import { renderFailure } from "../../base/render.ts";
import type { Span } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { isDenial } from "../../bridge/policy/decision.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Activation, Probe, Reading, Routine } from "../../eval/linker.ts";
import { toText } from "../../eval/show.ts";
import { cancelledBecause, Interrupted } from "../../eval/tasks/cancellation.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { Lane } from "../../eval/tasks/scheduler.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { truthy } from "../../eval/values.ts";
import { runOf } from "../../runtime/run.ts";
import type { Breakpoint, Breakpoints } from "./breakpoints.ts";
import { StoppableClock } from "./clock.ts";
import type { Evaluator } from "./evaluator.ts";
import { Frame, type Thread, Threads } from "./frames.ts";

/** A busy program lets the editor's requests in after so many statements. */
const STATEMENTS_PER_TURN = 2000;

const ENDED = cancelledBecause("the debugger has ended the run");

export type Filter = "denial" | "uncaught" | "error" | "effect";

export type Stride = "in" | "over" | "out";

export type Cause =
  | { readonly reason: "entry" | "step" | "pause" }
  | { readonly reason: "breakpoint"; readonly ids: readonly number[] }
  | { readonly reason: "exception"; readonly filter: Filter; readonly failure: Failure }
  | { readonly reason: "effect"; readonly call: string; readonly request?: object }
  | { readonly reason: "approval"; readonly question: string };

export interface Stop {
  readonly cause: Cause;
  readonly thread: Thread;
  readonly frame?: Frame;
  /** Of an approval. It is refused unless this is set when the program goes on. */
  isApproved?: boolean;
}

interface Listener {
  stopped(stop: Stop): void;
  /** The text is masked. */
  logged(text: string, frame: Frame): void;
}

export class Debugger implements Probe {
  readonly clock: StoppableClock = new StoppableClock();
  readonly threads: Threads = new Threads();
  filters: ReadonlySet<Filter> = new Set();
  /** Absent while the program runs. */
  stop?: Stop;
  #release?: () => void;
  /** Why it is to stop at the next statement, whichever that is. */
  #wanted?: "entry" | "pause";
  #endsStep?: (frame: Frame) => boolean;
  /** The task that was last heard of. */
  #latest?: RunContext;
  #statements = 0;
  #isEnding = false;
  /** The innermost call of each failure, by the first of the failure's own frames, which a time-out takes over. */
  readonly #origins = new WeakMap<object, Frame>();
  readonly #shown = new WeakSet<Failure>();
  /** Until the next statement. A builtin may turn a denial into a new error with the same words. */
  #lastShown?: string;

  /** In a replay, approvals come from the recording. */
  constructor(
    readonly breakpoints: Breakpoints,
    readonly evaluator: Evaluator,
    readonly listener: Listener,
    readonly isReplay: boolean,
  ) {}

  /** Secrets that the program has come to hold are known only to its own bridge. */
  readonly mask = (text: string): string => this.#latest ? runOf(this.#latest).services.bridge.mask(text) : text;

  stopOnEntry(): void {
    this.#wanted = "entry";
  }

  pause(): void {
    if (this.stop) return;
    this.#wanted ??= "pause";
    const cx = this.#latest;
    if (!cx) return;
    // If every task is waiting, none will come to a statement soon, so a task of our own holds the scheduler.
    const resume = () =>
      this.#wanted === "pause"
        ? this.#hold(this.#stopIn(this.threads.live[0]?.top?.cx ?? cx, { reason: "pause" }))
        : undefined;
    cx.run.scheduler.arrive(() => cx.run.scheduler.schedule(new Lane(), { resume }));
  }

  resume(): void {
    this.stop = undefined;
    this.#release?.();
  }

  /** The other threads go on too, and may come to a breakpoint first. */
  step(stride: Stride, thread: Thread, from: Frame | undefined): void {
    const deepest = stride === "in" || !from ? Infinity : stride === "over" ? from.depth : from.depth - 1;
    this.#endsStep = ({ thread: other, depth }) =>
      depth <= deepest &&
      (other.continues(thread) || other.waitsFor(thread) || (stride === "in" && thread.waitsFor(other)));
    this.resume();
  }

  /** No further statement runs, and no further effect begins. */
  end(): void {
    this.#isEnding = true;
    if (this.stop) this.stop.isApproved = false;
    this.resume();
  }

  enter(cx: RunContext, routine: Routine, read: () => Reading): Activation {
    const thread = this.threads.of(this.#latest = cx);
    const [below, frame] = [thread.top, new Frame(cx, routine, read, thread, this.threads.frameOf(cx))];
    this.threads.setTop(thread, frame);
    return { reach: (statement) => this.#reach(frame, statement), leave: () => this.threads.setTop(thread, below) };
  }

  *beforeEffect(cx: RunContext, name: string, target: string, request: () => object | undefined): Task<void> {
    this.#latest = cx;
    if (this.filters.has("effect")) {
      const call = `${name}(${target && cite(this.mask(target))})`;
      yield* wait(this.#hold(this.#stopIn(cx, { reason: "effect", call, request: request() })));
    }
    this.#throwIfEnding();
  }

  *failed(cx: RunContext, thrown: unknown): Task<void> {
    const [failure, frame] = [asFailure(thrown), this.threads.frameOf(this.#latest = cx)];
    if (frame && failure.frames[0]) this.#origins.getOrInsert(failure.frames[0], frame);
    if (failure instanceof Interrupted) return;
    const filter = isDenial(failure) && this.filters.has("denial") ? "denial" : "error";
    yield* this.#show(filter, failure, this.threads.of(cx), frame);
  }

  /** The calls have ended, but their frames still have their variables. So this never has to guess what will be caught. */
  *uncaught(cx: RunContext, failure: Failure): Task<void> {
    const frame = this.#origins.get(failure.frames[0]);
    if (frame && failure.code !== "cancelled") yield* this.#show("uncaught", failure, this.threads.of(cx), frame);
  }

  *approves(cx: RunContext, question: string): Task<boolean | undefined> {
    if (this.isReplay) return undefined;
    const stop = this.#stopIn(this.#latest = cx, { reason: "approval", question });
    yield* wait(this.#hold(stop));
    this.#throwIfEnding();
    return stop.isApproved === true;
  }

  *#show(filter: Filter, failure: Failure, thread: Thread, frame: Frame | undefined): Task<void> {
    if (failure.message === this.#lastShown) this.#shown.add(failure);
    if (!this.filters.has(filter) || this.#shown.has(failure)) return;
    this.#shown.add(failure);
    this.#lastShown = failure.message;
    yield* wait(this.#hold({ cause: { reason: "exception", filter, failure }, thread, frame }));
  }

  #reach(frame: Frame, statement: Span): Promise<void> | undefined {
    this.#throwIfEnding();
    this.#lastShown = undefined;
    const breakpoints = this.breakpoints.at(frame.procedure.source, statement);
    const isTurnOver = ++this.#statements % STATEMENTS_PER_TURN === 0;
    if (!breakpoints && !isTurnOver && !this.#wanted && !this.#endsStep?.(frame)) return undefined;
    return this.#consider(frame, statement, breakpoints ?? [], isTurnOver);
  }

  async #consider(
    frame: Frame,
    statement: Span,
    breakpoints: readonly Breakpoint[],
    isTurnOver: boolean,
  ): Promise<void> {
    [frame.before, this.#latest] = [statement, frame.cx];
    const ids: number[] = [];
    {
      using _untimed = this.clock.stop();
      if (isTurnOver) await this.clock.machine.nextTurn();
      for (const breakpoint of breakpoints) if (await this.#stopsAt(breakpoint, frame)) ids.push(breakpoint.id);
    }
    const reason = this.#wanted ?? (this.#endsStep?.(frame) ? "step" : undefined);
    const cause: Cause | undefined = ids.length > 0 ? { reason: "breakpoint", ids } : reason && { reason };
    if (cause) await this.#hold({ cause, thread: frame.thread, frame });
    frame.before = undefined;
    this.#throwIfEnding();
  }

  /** One whose condition fails does stop, or its user would wait for it in vain. */
  async #stopsAt(breakpoint: Breakpoint, frame: Frame): Promise<boolean> {
    const { condition, log } = breakpoint;
    try {
      if ((condition && !await this.evaluator.evaluate(frame, condition, truthy)) || !breakpoint.hit()) return false;
      if (log) this.listener.logged(this.mask(await this.evaluator.evaluate(frame, log, toText)), frame);
      return !log;
    } catch (thrown) {
      this.listener.logged(this.mask(`The breakpoint has failed.\n${renderFailure(asFailure(thrown))}`), frame);
      return true;
    }
  }

  #stopIn(cx: RunContext, cause: Cause): Stop {
    return { cause, thread: this.threads.of(cx), frame: this.threads.frameOf(cx) };
  }

  async #hold(stop: Stop): Promise<void> {
    this.#wanted = this.#endsStep = undefined;
    if (this.#isEnding) return;
    using _untimed = this.clock.stop();
    await new Promise<void>((resolve) => {
      this.#release = resolve;
      this.listener.stopped(this.stop = stop);
    });
  }

  #throwIfEnding(): void {
    if (this.#isEnding) throw new Interrupted(ENDED);
  }
}
