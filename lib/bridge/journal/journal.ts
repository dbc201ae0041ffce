import { type Event, NO_USAGE, type Reason, type Reference, type Usage } from "./events.ts";

/** An effect whose start a journal has been told of. */
export interface Bracket {
  /** Resolves once the start is on the disk. */
  flush(): Promise<void>;
  /** Present while the start has only an earlier journal's word for it. If the effect goes on now, this comes first. */
  readonly catchUp?: () => Promise<void>;
  end(events: readonly Event[]): void;
}

/** The tally of one run. By itself it keeps no record, which will do only offline, where nothing is done. */
export class Journal {
  /** Of the reasoning loop. Each line carries it. */
  iteration = 0;
  /** How many iterations have been completed. */
  iterations = 0;
  /** As the provider has reported it. */
  readonly usage: Usage = { ...NO_USAGE };
  /** With estimates for what it has not. */
  tokens = 0;
  /** In US dollars. Null once a model has answered whose price is not known. */
  cost: number | null = 0;
  /** How the run will be said to have ended, unless it fails. */
  reason: Reason = "Completed";

  constructor(readonly agentId: string, readonly reference: Reference) {}

  count(usage: Usage, tokens: number, cost: number | undefined): void {
    for (const kind of ["prompt_tokens", "completion_tokens", "total_tokens"] as const) this.usage[kind] += usage[kind];
    this.tokens += tokens;
    this.cost = cost === undefined || this.cost === null ? null : this.cost + cost;
  }

  record(_event: Event): void {}

  begin(start: Event): Bracket {
    this.record(start);
    return { flush: () => this.flush(), end: (events) => events.forEach((event) => this.record(event)) };
  }

  async flush(): Promise<void> {}

  async end(): Promise<void> {}
}
