/** The steps that need no permission and change nothing: time, chance and identity. */

import type { RunContext } from "../eval/context.ts";
import { pause } from "../eval/tasks/machine.ts";
import type { Task } from "../eval/tasks/task.ts";
import { DateTime } from "../eval/values.ts";

export function now(cx: RunContext): DateTime {
  return new DateTime(cx.step({ effect: "clock" }, Date.now));
}

export function random(cx: RunContext): number {
  return cx.step({ effect: "random" }, Math.random);
}

export function uuid(cx: RunContext): string {
  return cx.step({ effect: "id" }, () => crypto.randomUUID());
}

export function identify(cx: RunContext, name: string): { id: string; created: string } {
  const fresh = () => ({ id: crypto.randomUUID(), created: new Date().toISOString() });
  return cx.step({ effect: "agent", request: () => ({ name }) }, fresh);
}

export function sleep(cx: RunContext, milliseconds: number): Task<void> {
  const perform = (signal: AbortSignal) => pause(cx.run.scheduler.machine, milliseconds, signal);
  return cx.awaitStep({ effect: "sleep", sleeps: milliseconds, perform });
}
