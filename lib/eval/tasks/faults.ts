/** What becomes of anything that a task throws. */

import { type Code, Failure, messageOf } from "../../base/diagnostic.ts";
import { Interrupted } from "./cancellation.ts";

const UNCATCHABLE: ReadonlySet<Code> = new Set(["cancelled", "memory", "offline", "internal"]);

export function isUncatchable(failure: Failure): boolean {
  return failure instanceof Interrupted || UNCATCHABLE.has(failure.code);
}

export function depthExceeded(hint: string): Failure {
  return new Failure("depth", "Maximum execution depth exceeded", hint);
}

export function asFailure(thrown: unknown): Failure {
  if (thrown instanceof Failure) return thrown;
  if (thrown instanceof RangeError && thrown.message.includes("call stack")) {
    return depthExceeded("The stack is full. Look for endless recursion, or for a value that contains itself");
  }
  if (thrown instanceof RangeError && /Invalid (?:string|array) length|maximum size exceeded/.test(thrown.message)) {
    return new Failure("memory", "Memory limit exceeded: the value is too large");
  }
  const hint = "This is a fault in symbi, not in your code";
  return Object.assign(new Failure("internal", `Internal error: ${messageOf(thrown)}`, hint), { cause: thrown });
}
