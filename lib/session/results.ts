/**
 * What earlier inputs came to: `_`, `_3`, `_reply` and `_replies`.
 *
 * They are no variables of the session. An input that names one is lent it while it runs, so no snapshot, saved file or
 * declared function ever depends on them, and an input that names none pays nothing.
 */

import { Failure } from "../base/diagnostic.ts";
import { Ring } from "../base/ring.ts";
import { cite, counted } from "../base/text.ts";
import type { Bridge } from "../bridge/bridge.ts";
import type { RunContext } from "../eval/context.ts";
import { ScriptMap } from "../eval/map.ts";
import { fromStored, toStored } from "../eval/plain.ts";
import type { Task } from "../eval/tasks/task.ts";
import { AgentHandle, Callable, type Value, weight } from "../eval/values.ts";
import { runOf } from "../runtime/run.ts";

const NAME = /^_(?:[1-9]\d*|reply|replies)?$/;

const MOST_KEPT = 1000;

/** Of all the values that are kept, in items. A larger one is kept only while it is the last. */
const MOST_WEIGHT = 1_000_000;

interface Kept {
  readonly value: Value;
  readonly weight: number;
}

export function isResultName(name: string): boolean {
  return NAME.test(name);
}

export class Results {
  /** The number of the last value. */
  count = 0;
  readonly #kept = new Map<number, Kept>();
  #weight = 0;
  #oversized?: Value;
  #isOff = false;
  /** Those of the last input that got any. */
  #replies: string[] = [];
  /** A replay does not work these out again, so the recording must have those that are used. */
  #beforeRecording?: { readonly count: number; readonly replies: readonly string[] };

  constructor(readonly bridge: Pick<Bridge, "maskValue">) {}

  /** Gives its number. */
  add(value: Value): number {
    const kept = { value, weight: weightOf(value) };
    this.#oversized = kept.weight > MOST_WEIGHT ? value : undefined;
    this.count++;
    if (this.#oversized !== undefined) return this.count;
    this.#kept.set(this.count, kept);
    this.#weight += kept.weight;
    for (const [number, { weight }] of this.#kept) {
      if (this.#weight <= MOST_WEIGHT && this.#kept.size <= MOST_KEPT) break;
      this.#kept.delete(number);
      this.#weight -= weight;
    }
    return this.count;
  }

  /** `rows = null` must free what `rows` held, even if that was the last value shown. */
  dropOversized(): void {
    this.#oversized = undefined;
  }

  clear(): void {
    this.#kept.clear();
    [this.count, this.#weight, this.#replies] = [0, 0, []];
    this.#oversized = this.#beforeRecording = undefined;
  }

  /** A recording begins here, or its replay, after so many values. One that does not say was made without `_`. */
  beginRecording(count: number | undefined): void {
    [this.count, this.#isOff] = [count ?? 0, count === undefined];
    this.#beforeRecording = { count: this.count, replies: this.#replies };
  }

  endRecording(): void {
    this.#beforeRecording = undefined;
  }

  /** The newest come first. */
  names(): string[] {
    const numbered = [...this.#oversized === undefined ? [] : [this.count], ...[...this.#kept.keys()].reverse()];
    return ["_", "_reply", "_replies", ...numbered.map((number) => `_${number}`)]
      .filter((name) => this.peek(name) !== undefined);
  }

  /** Not yet masked. */
  peek(name: string): Value | undefined {
    if (name === "_reply") return this.#replies.at(-1);
    if (name === "_replies") return this.#replies.length > 0 ? [...this.#replies] : undefined;
    const number = this.#numberOf(name);
    return this.#kept.get(number)?.value ?? (number === this.count ? this.#oversized : undefined);
  }

  /** As it was shown, so with its secrets masked. */
  recall(cx: RunContext, name: string): Value | undefined {
    if (this.#isOff) return undefined;
    const kept = this.peek(name);
    const value = kept === undefined ? undefined : this.bridge.maskValue(kept, cx.aside());
    if (!this.#predatesRecording(name)) return value;
    const stored = cx.step({ effect: "result", request: () => ({ name }) }, () => recordable(name, value));
    return value ?? fromStored(stored) ?? undefined;
  }

  /** Runs an input, keeps the replies that it pays for, and has its failure say where they are. */
  *during<T>(cx: RunContext, input: Task<T>): Task<T> {
    let replies: Ring<string> | undefined;
    runOf(cx).events.listen((event) => {
      if (event?.type === "ModelReplied" && event.detail) (replies ??= new Ring(MOST_KEPT)).add(event.detail);
    });
    try {
      return yield* input;
    } catch (thrown) {
      if (thrown instanceof Failure) thrown.hint = this.#hintFor(thrown, replies?.toArray().length ?? 0);
      throw thrown;
    } finally {
      if (replies) this.#replies = replies.toArray();
    }
  }

  #hintFor({ code, location, hint }: Failure, replies: number): string | undefined {
    const name = code === "undefined" && location ? location.source.slice(location.span) : "";
    const paidFor = replies > 1
      ? `The model's ${replies.toLocaleString("en-US")} replies are kept in _replies`
      : "The model's reply is kept in _reply";
    return [isResultName(name) ? this.#whyAbsent(name) : hint, replies > 0 && paidFor].filter(Boolean).join("\n") ||
      undefined;
  }

  #whyAbsent(name: string): string {
    if (this.peek(name) !== undefined) {
      return `Only the input that is typed has ${name}. For later use, give it a name: let kept = ${name}`;
    }
    if (name.startsWith("_r")) return "No model has replied yet";
    if (this.count === 0) return "No input has given a value yet";
    return this.#numberOf(name) > this.count
      ? `The inputs so far have given ${counted(this.count, "value")}`
      : "That value was let go, to save memory";
  }

  #numberOf(name: string): number {
    return name === "_" ? this.count : Number(name.slice(1));
  }

  #predatesRecording(name: string): boolean {
    const before = this.#beforeRecording;
    if (!before) return false;
    return name.startsWith("_r") ? this.#replies === before.replies : this.#numberOf(name) <= before.count;
  }
}

/** It stops counting at the limit. What is shared counts each time, so a value that holds itself is over it. */
function weightOf(root: Value, onObject?: (value: Value) => void): number {
  let total = 1;
  for (const pending = [root]; pending.length > 0 && total <= MOST_WEIGHT;) {
    const value = pending.pop()!;
    onObject?.(value);
    if ((total += weight(value)) > MOST_WEIGHT) break;
    for (const item of Array.isArray(value) ? value : value instanceof ScriptMap ? value.values() : []) {
      if (typeof item === "object" || typeof item === "string") pending.push(item);
    }
  }
  return total;
}

function recordable(name: string, value: Value = null): unknown {
  let isData = true;
  const total = weightOf(value, (each) => isData &&= !(each instanceof Callable || each instanceof AgentHandle));
  if (isData && total <= MOST_WEIGHT) return toStored(value);
  const reason = isData ? "is too large" : "holds a function or an agent";
  const message = `Cannot record ${cite(name)}: it is from before the recording began, and ${reason}`;
  throw new Failure("value", message, "Work it out again, or give it a name before :record on");
}
