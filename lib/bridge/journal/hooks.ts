import type { Failure } from "../../base/diagnostic.ts";
import type { RunContext } from "../../eval/context.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import type { Event } from "./events.ts";
import type { Bracket, Journal } from "./journal.ts";

/** What the journal says of an effect. `before` is on the disk before the effect begins. */
export interface JournalHooks<Permit, Outcome> {
  readonly journal: Journal;
  before(permit: Permit): Event;
  after(outcome: Outcome): Event[];
  failed(failure: Failure): Event[];
}

/** Around an effect that is one step. If that is taken now, and not played back, it must call `catchUp` first. */
export function* stepUnderJournal<P, O>(
  cx: RunContext,
  { journal, before, after, failed }: JournalHooks<P, O>,
  permit: P,
  act: (bracket: Bracket) => Task<O>,
): Task<O> {
  const bracket = journal.begin(before(permit));
  let outcome: O;
  try {
    yield* cx.awaitStep({ effect: "journal_sync", perform: bracket.flush });
    outcome = yield* act(bracket);
  } catch (thrown) {
    bracket.end(failed(asFailure(thrown)));
    throw thrown;
  }
  bracket.end(after(outcome));
  return outcome;
}

/** Around a script's own code, which a resumed run executes again. Its end is news unless that is played back. */
export function underJournal<P, O>(cx: RunContext, hooks: JournalHooks<P, O>, permit: P, act: () => Task<O>): Task<O> {
  return stepUnderJournal(cx, hooks, permit, function* (bracket): Task<O> {
    try {
      return yield* act();
    } finally {
      if (bracket.catchUp && !cx.run.handler.isReplaying) yield* wait(bracket.catchUp());
    }
  });
}
