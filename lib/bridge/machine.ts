import { getHeapStatistics, setFlagsFromString } from "node:v8";
import type { Machine } from "../eval/tasks/machine.ts";

/** This process. `poll` is for a front end that can hear of a cancellation while the event loop is blocked. */
export function processMachine(poll: () => void = () => {}): Machine {
  let collect: (() => void) | undefined;
  return {
    elapsed: () => performance.now(),
    heapUsed: () => getHeapStatistics().used_heap_size,
    collectGarbage: () => (collect ??= exposeCollector())(),
    poll,
    nextTurn: () => new Promise((resolve) => setImmediate(resolve)),
    after,
  };
}

/** A timer cannot count further. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function after(milliseconds: number, then: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const set = (left: number) =>
    timer = left > LONGEST_TIMER_MS
      ? setTimeout(set, LONGEST_TIMER_MS, left - LONGEST_TIMER_MS)
      : setTimeout(then, left);
  set(milliseconds);
  return () => clearTimeout(timer);
}

/** The flag takes effect in new contexts only. Loading `node:vm` would slow every start. */
function exposeCollector(): () => void {
  setFlagsFromString("--expose-gc");
  return process.getBuiltinModule("node:vm").runInNewContext("gc");
}
