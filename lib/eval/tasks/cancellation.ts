import { type Code, Failure } from "../../base/diagnostic.ts";

/** Why a task must stop. */
export interface Cancellation {
  readonly code: Code;
  readonly message: string;
  readonly hint?: string;
  /** An effect that has begun to change the world is allowed to finish. */
  readonly graceful?: boolean;
  /** The run is stored and will go on later, so nothing that it holds is given up. */
  readonly resumes?: true;
}

/** A string says why. */
export function cancelledBecause(reason?: unknown): Cancellation {
  return { code: "cancelled", message: typeof reason === "string" ? `Cancelled: ${reason}` : "Cancelled" };
}

/** What a cancelled task throws. No script can catch it. */
export class Interrupted extends Failure {
  /** `cutOff` says that an effect was stopped part of the way. */
  constructor(readonly reason: Cancellation, readonly cutOff = false) {
    super(reason.code, reason.message, reason.hint);
  }
}

/** The ordinary error of an effect that its own time limit has stopped part of the way. */
export class CutOff extends Failure {}

export function willResume(thrown: unknown): boolean {
  return thrown instanceof Interrupted && thrown.reason.resumes === true;
}

export function isCutOff(failure: Failure): boolean {
  return failure instanceof CutOff || (failure instanceof Interrupted && failure.cutOff);
}
