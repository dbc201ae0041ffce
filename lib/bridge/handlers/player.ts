/** A world that answers from a recording. A request finds its line by its strand and by all that it asks. */

import { type Code, Failure } from "../../base/diagnostic.ts";
import type { Machine } from "../../eval/budget.ts";
import type { RunContext, Task } from "../../eval/context.ts";
import { awaits, EffectHandler, isBackground, isWithin, type Query } from "../../eval/handler.ts";
import { canonicalJson } from "../journal/canonical.ts";
import { Overloaded } from "../models/request.ts";
import { type EffectLine, type EffectName, type Line, lineFor, Timeouts } from "./recording.ts";
import { Turns } from "./turns.ts";

/** These show nothing of what a script did, and offline they are safe to do afresh. */
const INCIDENTAL: ReadonlySet<EffectName> = new Set(
  ["agent", "journal", "journal_end", "sleep", "provider", "timeout", "cancel"] as const,
);

/** A request that the recording does not have. */
export interface Miss {
  readonly asked: EffectLine;
  /** The one that its strand made instead. */
  readonly recorded?: EffectLine;
}

export class Player extends EffectHandler {
  override readonly offline = true;
  /** The first. */
  miss?: Miss;
  readonly output: { strand: string; printed: string }[] = [];
  readonly denials: { strand: string; message: string }[] = [];
  #readTo = 0;
  readonly #turns: Turns;
  readonly #timeouts = new Timeouts();
  /** The lines that nothing has taken, in order. */
  readonly #free = new Set<number>();
  /** The same by their keys, in reverse. */
  readonly #byKey = new Map<string, number[]>();
  /** Of each standing query, as of the input that is running. */
  readonly #standing = new Map<EffectName, EffectLine>();

  /** `plain` takes out of a text what may differ between two runs that are the same. */
  constructor(readonly lines: readonly Line[], readonly plain: (text: string) => string, machine: Machine) {
    super();
    for (const [at, line] of lines.entries()) if ("effect" in line) this.#free.add(at);
    for (const at of [...this.#free].reverse()) this.#queueFor(this.#effectAt(at)).push(at);
    const isAwaited = (line: Line): line is EffectLine =>
      "effect" in line && line.effect !== "cancel" && line.strand !== "" && !line.unfinished;
    // What runs in the background must not get ahead of the inputs.
    const owed = lines.map((line) => isAwaited(line) ? line.strand : "command" in line ? "" : undefined);
    this.#turns = new Turns(owed, machine);
  }

  /** Resolves when all that was recorded before a line has happened. */
  reach(line: number): Promise<void> {
    return new Promise((release) => this.#turns.wait(line, { release }));
  }

  /** The input that begins now has its output on this line. */
  begin(to: number): void {
    for (const line of this.lines.slice(this.#readTo, this.#readTo = to)) {
      if ("effect" in line && line.strand === "") this.#standing.set(line.effect, line);
    }
  }

  /** What the input has not asked for by now, it never will. */
  end(strand: string, from: number, to: number): void {
    const { owed } = this.#turns;
    for (let at = from; at < to; at++) if (awaits(strand, owed[at] ?? "")) this.#turns.settle(at);
  }

  /** The first strand that was denied something, and left out what it once did to the world. */
  thwarted(among: (strand: string) => boolean): string | undefined {
    const denied = this.denials.map(({ strand }) => strand).filter(among);
    const omitted = denied.length > 0 ? this.unused().filter(({ request }) => request) : [];
    return denied.find((strand) => omitted.some((line) => isWithin(strand, line.strand)));
  }

  /** What the recorded run did, and this one has not. */
  unused(): EffectLine[] {
    return [...this.#free].map((at) => this.#effectAt(at))
      .filter(({ effect, unfinished }) => !INCIDENTAL.has(effect) && !unfinished);
  }

  override sync<T>(cx: RunContext, query: Query, live: () => T): T {
    const asked = lineFor(query, cx.strand);
    const at = this.#take(asked);
    if (at === undefined && INCIDENTAL.has(asked.effect)) return live();
    if (at === undefined) throw this.#missed(asked);
    this.#turns.settle(at);
    return outcomeOf(this.#effectAt(at));
  }

  override standing<T>({ effect }: Query, live: () => T): T {
    return this.#standing.has(effect) ? outcomeOf(this.#standing.get(effect)!) : live();
  }

  override *async<T>(cx: RunContext, query: Query, live: (cx: RunContext) => Task<T>): Task<T> {
    const asked = lineFor(query, cx.strand);
    const at = this.#take(asked);
    if (at === undefined && !this.#wasCancelledHere(cx.strand)) {
      if (INCIDENTAL.has(asked.effect)) return yield* live(cx);
      throw this.#missed(asked);
    }
    if (at === undefined || this.#effectAt(at).unfinished) return yield* this.#untilCancelled(asked);
    const { promise, resolve } = Promise.withResolvers<void>();
    const withdraw = this.#turns.wait(at, { strand: cx.strand, release: resolve });
    try {
      yield promise;
    } catch (thrown) {
      // The line was that of a later attempt at the same thing.
      withdraw();
      this.#free.add(at);
      this.#queueFor(asked).push(at);
      throw thrown;
    }
    return outcomeOf(this.#effectAt(at));
  }

  /** It fires when it did, and not by the clock. */
  override after({ strand }: RunContext, milliseconds: number, release: () => void): () => void {
    const at = this.#take({ effect: "timeout", strand, request: this.#timeouts.next(strand, milliseconds) });
    return at === undefined ? () => {} : this.#turns.wait(at, { release });
  }

  override printed({ strand }: RunContext, printed: string): void {
    if (!isBackground(strand)) this.output.push({ strand, printed });
  }

  override denied({ strand }: RunContext, message: string): void {
    this.denials.push({ strand, message });
  }

  *#untilCancelled(asked: EffectLine): Task<never> {
    const { promise, reject } = Promise.withResolvers<never>();
    // A background run may wait for as many inputs as it did.
    const withdraw = isBackground(asked.strand)
      ? undefined
      : this.#turns.awaitCancellation(() => reject(this.#missed(asked)));
    try {
      return (yield promise) as never;
    } finally {
      withdraw?.();
    }
  }

  /** A strand that lost a race may get further today than it did, since it waits for no disk. */
  #wasCancelledHere(strand: string): boolean {
    return this.#nextOf(strand, "cancel")?.effect === "cancel";
  }

  #nextOf(strand: string, also?: EffectName): EffectLine | undefined {
    return this.#free.values().map((at) => this.#effectAt(at))
      .find((line) => line.strand === strand && (!INCIDENTAL.has(line.effect) || line.effect === also));
  }

  #missed(asked: EffectLine): Failure {
    this.miss ??= { asked, recorded: this.#nextOf(asked.strand) };
    return new Failure("offline", `The recording has no answer to this ${asked.effect} request`);
  }

  #take(asked: EffectLine): number | undefined {
    const at = this.#queueFor(asked).pop();
    if (at !== undefined) this.#free.delete(at);
    return at;
  }

  #queueFor({ strand, effect, request = {} }: EffectLine): number[] {
    const key = `${strand} ${effect} ${canonicalJson(request, this.plain)}`;
    return this.#byKey.get(key) ?? this.#byKey.set(key, []).get(key)!;
  }

  #effectAt(at: number): EffectLine {
    return this.lines[at] as EffectLine;
  }
}

function outcomeOf<T>({ value, error }: EffectLine): T {
  if (!error) return value as T;
  const { code, message, hint, overloaded } = error;
  throw overloaded ? new Overloaded(message, overloaded.retry_after) : new Failure(code as Code, message, hint);
}
