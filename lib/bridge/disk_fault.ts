/** When the store or a journal cannot be used. A stored run does not hear of that: it stops, and goes on later. */

import { Failure, messageOf } from "../base/diagnostic.ts";
import type { RunContext } from "../eval/context.ts";
import { type Cancellation, Interrupted } from "../eval/tasks/cancellation.ts";

export class DiskFault extends Failure {}

/** The process was taken for dead, and the run is another's to go on with. */
export class LostRun extends DiskFault {
  constructor(id: string) {
    super("store", `This process no longer holds the run ${id}`);
  }
}

/** For a journal. Deno has no class for these errors of the system's. */
export function ifDiskFull(thrown: unknown, message: string): DiskFault | undefined {
  const isFull = /no space left|quota exceeded|not enough space/i.test(messageOf(thrown));
  return isFull ? new DiskFault("audit", message, "Make room on the disk") : undefined;
}

/** Effects that are under way may finish. */
export function reasonToStop(cause: Cancellation): Cancellation {
  const { code, message, hint } = cause;
  return { code, message, hint, graceful: true, resumes: cause instanceof DiskFault || undefined };
}

/** For writing that is no step, and that a playback would therefore not fail at. Gives what to throw in its place. */
export function stoppingIfDiskFault(cx: RunContext, thrown: unknown): unknown {
  if (!cx.run.isStored || !(thrown instanceof DiskFault)) return thrown;
  const reason = reasonToStop(thrown);
  cx.run.handler.interrupt(cx, reason);
  return new Interrupted(reason);
}
