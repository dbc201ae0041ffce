/** Events that an earlier release stored do not say what kind of effect they tell of, or what it acted on. */

import type { RunEvent, RunEventType } from "../../eval/events.ts";

/** Such an event has only the call to show, as that of a host's function does. */
const CALLS: ReadonlySet<RunEventType> = new Set<RunEventType>(
  ["FileRead", "FileWritten", "SecretRead", "HttpRequested", "HostCalled", "MessageDelivered", "EffectFailed"],
);

export function asOfToday(event: RunEvent): RunEvent {
  const { type, effect, detail } = event;
  if (effect) return event;
  if (type === "ModelCalled") return { ...event, effect: "model", target: /\("(.*)"\)$/.exec(detail)?.[1] ?? detail };
  return CALLS.has(type) ? { ...event, effect: "host" } : event;
}
