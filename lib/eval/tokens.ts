import { Failure } from "../syntax/diagnostic.ts";
import type { Task } from "./invocation.ts";

export interface Grant {
  /** How many tokens the reply may have. */
  readonly output: number;
  settle(spent: number): void;
}

export class TokensExhausted extends Failure {}

/**
 * The tokens that one invocation may use. A request holds its worst case until it is answered, so that parallel
 * requests cannot together pass the limit: when too little is left for all, they take turns.
 */
export class TokenBudget {
  #spent = 0;
  #held = 0;
  #settlement = Promise.withResolvers<void>();

  constructor(readonly limit: number) {}

  /** `prompt` is an estimate. */
  *reserve(prompt: number, wanted: number): Task<Grant> {
    while (this.#held > 0 && this.#spent + this.#held + prompt + wanted > this.limit) yield this.#settlement.promise;
    const output = Math.min(wanted, this.limit - this.#spent - prompt);
    if (output <= 0) throw this.exhausted();
    this.#held += prompt + output;
    return {
      output,
      settle: (spent) => {
        this.#held -= prompt + output;
        this.#spent += spent;
        this.#settlement.resolve();
        this.#settlement = Promise.withResolvers();
      },
    };
  }

  exhausted(): Failure {
    const message = `Token budget of ${this.limit.toLocaleString("en-US")} exceeded`;
    return new TokensExhausted("limit", message, "Raise tokens under [limits]");
  }
}
