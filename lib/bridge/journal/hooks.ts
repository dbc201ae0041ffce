import type { Failure } from "../../base/diagnostic.ts";
import type { RunContext } from "../../eval/context.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Event } from "./events.ts";
import type { Journal } from "./journal.ts";

/** What the journal says of an effect. `before` is on the disk before the effect begins. */
export interface JournalHooks<Permit, Outcome> {
  readonly journal: Journal;
  before(permit: Permit): Event;
  after(outcome: Outcome): Event[];
  failed(failure: Failure): Event[];
}

export function* underJournal<P, O>(cx: RunContext, hooks: JournalHooks<P, O>, permit: P, act: () => Task<O>): Task<O> {
  const { journal, before, after, failed } = hooks;
  journal.record(before(permit));
  let outcome: O;
  try {
    yield* cx.awaitStep({ effect: "journal_sync", perform: () => journal.flush() });
    outcome = yield* act();
  } catch (thrown) {
    for (const event of failed(asFailure(thrown))) journal.record(event);
    throw thrown;
  }
  for (const event of after(outcome)) journal.record(event);
  return outcome;
}
