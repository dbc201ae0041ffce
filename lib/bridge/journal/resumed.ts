/**
 * The journal of a call that an earlier execution of a stored run began. What is only played back is in the earlier
 * journal. If the call has more to do, a new one is opened for that, which names the earlier.
 */

import type { Event, Events, Reference } from "./events.ts";
import { type Bracket, Journal } from "./journal.ts";

export class ResumedJournal extends Journal {
  #sequel?: Journal;
  /** The decisions of this turn on the calls that have yet to be made, if only the earlier journal has them. */
  #decided?: Events["PolicyEvaluated"];

  /** The script keeps the earlier journal's reference, which it may have seen. */
  constructor(agentId: string, earlier: Reference, readonly isReplaying: () => boolean, readonly open: () => Journal) {
    super(agentId, earlier);
  }

  override record(event: Event): void {
    if ("PolicyEvaluated" in event) this.#decided = this.isReplaying() ? event.PolicyEvaluated : undefined;
    if (!this.isReplaying()) this.#current().record(event);
  }

  override begin(start: Event): Bracket {
    const dispatch = "ToolDispatchStarted" in start ? start.ToolDispatchStarted : undefined;
    let written: Bracket | undefined;
    const write = (): Bracket => {
      const sequel = this.#current();
      if (!dispatch) return sequel.begin(start);
      if (this.#decided) sequel.record({ PolicyEvaluated: this.#decided });
      this.#decided = undefined;
      return sequel.begin({ ToolDispatchStarted: { ...dispatch, run_key: sequel.reference.run_id } });
    };
    const flush = () => (written ??= write()).flush();
    return {
      flush,
      get catchUp(): Bracket["catchUp"] {
        return written ? undefined : flush;
      },
      end: (events) => written ? written.end(events) : this.#forget(dispatch?.call_id),
    };
  }

  #forget(callId: string | undefined): void {
    const calls = this.#decided?.approved_calls ?? [];
    const place = calls.findIndex(({ action }) => "ToolCall" in action && action.ToolCall.call_id === callId);
    if (place >= 0) this.#decided = { ...this.#decided!, approved_calls: calls.toSpliced(place, 1) };
  }

  override async end(): Promise<void> {
    const { iterations, usage, reason } = this;
    if (this.#sequel) await Object.assign(this.#current(), { iterations, usage, reason }).end();
  }

  #current(): Journal {
    return Object.assign(this.#sequel ??= this.open(), { iteration: this.iteration });
  }
}
