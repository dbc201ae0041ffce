import { Failure } from "../base/diagnostic.ts";
import type { Fiber } from "./tasks/fiber.ts";
import type { Task } from "./tasks/task.ts";

export interface Grant {
  /** How many tokens the reply may have. */
  readonly output: number;
  /** The one that allows no more than that. */
  readonly budget: TokenBudget;
  settle(spent: number): void;
}

export class TokensExhausted extends Failure {}

/**
 * The tokens that one run may use. A request holds its worst case until it is answered, so that parallel
 * requests cannot together pass the limit: when too little is left for all, they take turns.
 */
export class TokenBudget {
  #spent = 0;
  #held = 0;
  readonly #waiting = new Set<() => void>();

  /** What is spent here is spent from the `outer` budget too. */
  constructor(readonly limit: number, readonly hint = "Raise tokens under [limits]", readonly outer?: TokenBudget) {}

  /** `prompt` is an estimate. */
  *reserve(fiber: Fiber, prompt: number, wanted: number): Task<Grant> {
    const own = yield* this.#hold(fiber, prompt, wanted);
    try {
      const outer = this.outer && (yield* this.outer.reserve(fiber, prompt, own.output));
      const { output, budget } = outer && outer.output < own.output ? outer : own;
      return { output, budget, settle: (spent) => [own, outer].forEach((grant) => grant?.settle(spent)) };
    } catch (thrown) {
      own.settle(0);
      throw thrown;
    }
  }

  *#hold(fiber: Fiber, prompt: number, wanted: number): Task<Grant> {
    while (this.#held > 0 && this.#spent + this.#held + prompt + wanted > this.limit) {
      yield* fiber.waitFor<void>((settle) => {
        const wake = () => settle({ value: undefined });
        this.#waiting.add(wake);
        return () => this.#waiting.delete(wake);
      });
    }
    const output = Math.min(wanted, this.limit - this.#spent - prompt);
    if (output <= 0) throw this.exhausted();
    this.#held += prompt + output;
    return {
      output,
      budget: this,
      settle: (spent) => {
        this.#held -= prompt + output;
        this.#spent += spent;
        for (const wake of this.#waiting) wake();
        this.#waiting.clear();
      },
    };
  }

  exhausted(): Failure {
    const message = `Token budget of ${this.limit.toLocaleString("en-US")} exceeded`;
    return new TokensExhausted("limit", message, this.hint);
  }
}
