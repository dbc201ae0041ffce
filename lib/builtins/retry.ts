import { type Code, Failure } from "../base/diagnostic.ts";
import type { Quantity } from "../base/quantity.ts";
import { sleep } from "../bridge/ambient.ts";
import { startCall } from "../eval/calls.ts";
import type { RunContext } from "../eval/context.ts";
import { endsScript, Thrown } from "../eval/failures.ts";
import { isCutOff } from "../eval/tasks/cancellation.ts";
import { asFailure } from "../eval/tasks/faults.ts";
import { settled, type Task } from "../eval/tasks/task.ts";
import type { Callable, Integer } from "../eval/values.ts";
import { atLeast } from "./options.ts";

const LONGEST_BACK_OFF_MS = 60_000;

/** Denials, and what no wait can mend. */
const FINAL: ReadonlySet<unknown> = new Set<Code>(["policy", "capability", "registration", "undefined", "limit"]);

export function* retry(cx: RunContext, action: Callable, times: Integer = 3, delay?: Quantity): Task {
  const { depth } = cx;
  const attempts = atLeast(1, times, "times");
  const first = delay?.amount ?? 1000;
  if (first < 0) throw new Failure("value", `Cannot wait for ${delay}`);
  for (let attempt = 1, pause = first;; attempt++, pause = Math.max(first, Math.min(2 * pause, LONGEST_BACK_OFF_MS))) {
    try {
      return yield* settled(startCall(cx, depth + 1, action, []));
    } catch (thrown) {
      if (attempt >= attempts || endsScript(thrown, cx) || !isWorthRepeating(asFailure(thrown))) throw thrown;
    }
    yield* sleep(cx, pause);
  }
}

/** An error that the script caught and threw again is still what it was. */
function isWorthRepeating(failure: Failure): boolean {
  const code = failure instanceof Thrown ? failure.value.get("code") : failure.code;
  return !FINAL.has(code) && !failure.leavesWorkHalfDone && !isCutOff(failure);
}
