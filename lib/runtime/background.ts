/** Behaviors that run in the background, and stopping runs from a command. */

import { renderDiagnostic } from "../base/render.ts";
import type { RunContext } from "../eval/context.ts";
import { throwIfErrorValue } from "../eval/failures.ts";
import { show } from "../eval/show.ts";
import type { Cancellation } from "../eval/tasks/cancellation.ts";
import { asFailure } from "../eval/tasks/faults.ts";
import type { Task } from "../eval/tasks/task.ts";
import type { AgentHandle } from "../eval/values.ts";
import type { Run } from "./run.ts";
import type { RunStarter } from "./spec.ts";

/** How much of a background run's value is shown. */
const OUTCOME_BUDGET = 2000;

/** The outcome goes to the traces and to stderr. */
export function executeInBackground(
  runtime: RunStarter,
  caller: RunContext,
  subject: AgentHandle,
  behavior: string,
  execute: (cx: RunContext) => Task,
): void {
  function* report(cx: RunContext, notice: string): Task<void> {
    // A short run would otherwise be reported before the command that started it.
    const perform = () => cx.run.scheduler.machine.nextTurn();
    try {
      if (!cx.fiber.cancellation) yield* cx.awaitStep({ effect: "turn", perform });
    } catch {
      // The work is over, so there is nothing left to cancel.
    }
    cx.emit({ type: "Printed", detail: `[${subject.name}] ${behavior} ${notice}` });
  }

  runtime.start({
    origin: { kind: "execution", caller, subject },
    *task(cx): Task<void> {
      let shown: string;
      try {
        const [value, meter] = [yield* execute(cx), cx.aside()];
        throwIfErrorValue(value, meter);
        shown = show(runtime.bridge.maskValue(value, meter), meter, { budget: OUTCOME_BUDGET });
      } catch (thrown) {
        const failure = cx.fiber.withCutOffs(asFailure(thrown));
        const isCancelled = failure.code === "cancelled";
        yield* report(cx, isCancelled ? `ended. ${failure.message}` : `failed.\n${renderDiagnostic(failure)}`);
        throw failure;
      }
      cx.emit({ type: "BackgroundResult", agent: subject, detail: `${behavior}: ${shown}` });
      yield* report(cx, `finished: ${shown}`);
    },
  });
}

/** Cancels other runs, and waits for them to end. */
export function* stopAll(cx: RunContext, runs: Iterable<Run>, reason: Cancellation): Task<void> {
  const others = [...runs].filter((run) => run !== cx.run);
  for (const run of others) run.stop(reason);
  for (const run of others) yield* run.endFrom(cx);
}
