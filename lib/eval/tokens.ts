import { Failure } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import type { Fiber } from "./tasks/fiber.ts";
import type { Task } from "./tasks/task.ts";

/** US dollars for each token. */
export interface Rates {
  readonly input: number;
  readonly output: number;
}

export interface Demand {
  readonly model: string;
  /** An estimate. */
  readonly prompt: number;
  /** For the reply. */
  readonly wanted: number;
  readonly rates: Rates | null;
}

type Spent = Readonly<Record<"tokens" | "dollars", number>>;

export interface Grant {
  /** How many tokens the reply may have. */
  readonly output: number;
  /** Names the limit that allows no more than that. */
  exhausted(): Failure;
  settle(spent: Spent): void;
}

export class TokensExhausted extends Failure {}

/** To the cent, or below a dollar to four significant digits. */
export function showDollars(amount: number): string {
  const places = amount > 0 && amount < 1 ? Math.min(20, 3 - Math.floor(Math.log10(amount))) : 2;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: places })}`;
}

/**
 * What one run may spend on models. A request holds its worst case until it is answered, so that parallel requests
 * cannot together pass a limit: when too little is left for all, they take turns.
 */
export class TokenBudget {
  /** Innermost first. What is spent is spent from all. */
  private constructor(readonly allowances: readonly Allowance[]) {}

  static of(tokens: number): TokenBudget {
    return new TokenBudget([new Allowance("tokens", tokens, "Raise tokens under [limits]")]);
  }

  /** An agent's, inside this one. */
  narrowed(agent: string, { tokens, dollars }: Partial<Spent>): TokenBudget {
    const hint = (key: string) => `It is the ${key} of agent ${cite(agent)}`;
    const own = [
      ...tokens === undefined ? [] : [new Allowance("tokens", tokens, hint("budget_tokens"))],
      ...dollars === undefined ? [] : [new Allowance("dollars", dollars, hint("budget_usd"))],
    ];
    return own.length > 0 ? new TokenBudget([...own, ...this.allowances]) : this;
  }

  /** In tokens. */
  get limit(): number {
    return this.allowances.find(({ unit }) => unit === "tokens")!.limit;
  }

  get countsDollars(): boolean {
    return this.allowances.some(({ unit }) => unit === "dollars");
  }

  *reserve(fiber: Fiber, demand: Demand): Task<Grant> {
    const grants: Grant[] = [];
    const settle = (spent: Spent) => grants.forEach((grant) => grant.settle(spent));
    try {
      for (const allowance of this.allowances) {
        grants.push(yield* allowance.hold(fiber, { ...demand, wanted: grants.at(-1)?.output ?? demand.wanted }));
      }
    } catch (thrown) {
      settle({ tokens: 0, dollars: 0 });
      throw thrown;
    }
    return { ...grants.find(({ output }) => output === grants.at(-1)!.output)!, settle };
  }
}

class Allowance {
  #spent = 0;
  #held = 0;
  #holders = 0;
  readonly #waiting = new Set<() => void>();

  constructor(readonly unit: keyof Spent, readonly limit: number, readonly hint: string) {}

  *hold(fiber: Fiber, { model, prompt, wanted, rates: prices }: Demand): Task<Grant> {
    const rates = this.unit === "tokens" ? { input: 1, output: 1 } : prices;
    if (!rates) {
      const message = `Cannot keep to a budget of ${showDollars(this.limit)}: the price of ${cite(model)} is not known`;
      throw new Failure("limit", message, `${this.hint}. Use budget_tokens for this model`);
    }
    const worstCase = (output: number) => prompt * rates.input + output * rates.output;
    while (this.#holders > 0 && this.#spent + this.#held + worstCase(wanted) > this.limit) {
      yield* fiber.waitFor<void>((settle) => {
        const wake = () => settle({ value: undefined });
        this.#waiting.add(wake);
        return () => this.#waiting.delete(wake);
      });
    }
    const left = this.limit - this.#spent;
    const output = worstCase(wanted) <= left ? wanted : Math.floor((left - worstCase(0)) / rates.output);
    if (output <= 0) throw this.#exhausted();
    this.#held += worstCase(output);
    this.#holders++;
    return {
      output,
      exhausted: () => this.#exhausted(),
      settle: (spent) => {
        this.#held -= worstCase(output);
        this.#holders--;
        this.#spent += spent[this.unit];
        for (const wake of this.#waiting) wake();
        this.#waiting.clear();
      },
    };
  }

  #exhausted(): Failure {
    const budget = this.unit === "tokens"
      ? `Token budget of ${this.limit.toLocaleString("en-US")}`
      : `Budget of ${showDollars(this.limit)}`;
    return new TokensExhausted("limit", `${budget} exceeded`, this.hint);
  }
}
