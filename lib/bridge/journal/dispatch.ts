import { isCutOff } from "../../eval/tasks/cancellation.ts";
import { contentHash } from "./canonical.ts";
import type { JournalHooks } from "./hooks.ts";
import type { Journal } from "./journal.ts";

export interface Dispatch {
  readonly call_id: string;
  readonly call_fingerprint: string;
  readonly tool_name: string;
}

/** The records around a tool call or an HTTP request. */
export function dispatchHooks<Permit, Outcome>(
  journal: Journal,
  describe: (permit: Permit) => Dispatch,
  assess: (outcome: Outcome) => { observation: unknown; failed: boolean },
): JournalHooks<Permit, Outcome> {
  const dispatch_id = crypto.randomUUID();
  const finished = (observation: unknown, is_error: boolean) => ({
    ToolDispatchFinished: { dispatch_id, observation_hash: contentHash(observation), is_error },
  });
  return {
    journal,
    before: (permit) => ({
      ToolDispatchStarted: { dispatch_id, run_key: journal.reference.run_id, ...describe(permit) },
    }),
    after(outcome) {
      const { observation, failed } = assess(outcome);
      return [finished(observation, failed)];
    },
    // A start without a finish is how a journal says that a call was stopped part of the way.
    failed: (failure) => isCutOff(failure) ? [] : [finished(failure.message, true)],
  };
}
