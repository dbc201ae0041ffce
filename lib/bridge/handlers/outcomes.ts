/** A step's outcome as plain data, for a recording or the store. */

import { type Code, Failure } from "../../base/diagnostic.ts";
import type { Step } from "../../eval/handler.ts";
import { CutOff } from "../../eval/tasks/cancellation.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Settlement } from "../../eval/tasks/fiber.ts";
import { Adapted, Overloaded } from "../models/failures.ts";

interface PlainError extends Pick<Failure, "message" | "hint" | "fields"> {
  readonly code: string;
  /** The provider refused a parameter of symbi's, so the call was made again without it. */
  readonly adapted?: true;
  /** The provider was overloaded, so the call was worth another attempt. */
  readonly overloaded?: { readonly retry_after?: number };
  readonly cut_off?: true;
  readonly outage?: true;
  readonly not_done?: true;
}

export interface PlainOutcome {
  readonly value?: unknown;
  readonly error?: PlainError;
}

export function plainOutcome<T>(settlement: Settlement<T>, codec?: Step<T>["codec"]): PlainOutcome {
  const { failure } = settlement;
  if (!failure) return { value: codec ? codec.encode(settlement.value) : settlement.value ?? null };
  const { code, message, hint, fields } = failure;
  const flags = {
    overloaded: failure instanceof Overloaded ? { retry_after: failure.retryAfter } : undefined,
    adapted: failure instanceof Adapted || undefined,
    cut_off: failure instanceof CutOff || undefined,
    outage: failure.isOutage || undefined,
    not_done: failure.wasNotDone || undefined,
  };
  return { error: { code, message, hint, fields, ...flags } };
}

export function settlementIn<T>({ value, error }: PlainOutcome, codec?: Step<T>["codec"]): Settlement<T> {
  if (!error) return { value: codec ? codec.decode(value) : value as T };
  const { code, message, hint, fields, overloaded, adapted, cut_off, outage = false, not_done = false } = error;
  const failure = overloaded
    ? new Overloaded(message, overloaded.retry_after)
    : adapted
    ? new Adapted(message)
    : new (cut_off ? CutOff : Failure)(code as Code, message, hint);
  return { failure: Object.assign(failure, { fields, isOutage: outage, wasNotDone: not_done }) };
}

export function attempted<T>(act: () => T): Settlement<T> {
  try {
    return { value: act() };
  } catch (thrown) {
    return { failure: asFailure(thrown) };
  }
}
