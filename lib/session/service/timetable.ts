/** Fires schedules. Any number of servers may do so for one store, which lets each firing through once. */

import { setTimeout as pause } from "node:timers/promises";
import type { Schedule } from "../../analysis/schedules.ts";
import type { Schedules, ScheduleState } from "../../bridge/store/store.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { runName } from "../../runtime/webhooks/log.ts";
import { isoTime } from "../stored/views.ts";
import type { Deployment } from "./deployment.ts";

/** How soon it sees that a schedule was resumed, or that the clock was set. */
const LONGEST_PAUSE_MS = 1000;

/** It may be in the past, if a firing was missed. A schedule that no server has met counts from now. */
function nextFiring(schedule: Schedule, state: ScheduleState | undefined, now: number): number | undefined {
  if (state?.timing !== schedule.timing) return schedule.after(now);
  return schedule.isOneShot && state.lastRun ? undefined : schedule.after(state.since);
}

/** Of the times from `first` until now. Servers must agree on it, and it must not take a step for each. */
export function latestFiring({ after }: Schedule, first: number, now: number): number {
  let time = first;
  for (let span = 1000; now - span > first && time === first; span *= 2) {
    const found = after(now - span) ?? Infinity;
    if (found <= now) time = found;
  }
  for (let next; (next = after(time) ?? Infinity) <= now;) time = next;
  return time;
}

export function scheduleViews(schedules: readonly Schedule[], states: readonly ScheduleState[]): ScheduleView[] {
  return schedules.map((schedule) => viewOf(schedule, states.find(({ name }) => name === schedule.name)));
}

function viewOf(schedule: Schedule, state: ScheduleState | undefined): ScheduleView {
  const { name, agent, timing } = schedule;
  const next = nextFiring(schedule, state, Date.now());
  const status = state?.isPaused ? "paused" : next === undefined ? "ended" : "active";
  return {
    name,
    agent,
    timing,
    status,
    next: status === "active" ? isoTime(next!) : undefined,
    last_run: state?.lastRun,
  };
}

interface ScheduleView extends Pick<Schedule, "name" | "agent" | "timing"> {
  readonly status: "active" | "paused" | "ended";
  readonly next?: string;
  readonly last_run?: string;
}

interface TimetableOptions {
  readonly deployment: Deployment;
  readonly schedules: Schedules;
  /** By the store's clock. */
  now(): number;
  log(subject: string, text: string): void;
  onFired(): void;
}

/** Until the signal. */
export async function keepTimetable(options: TimetableOptions, signal: AbortSignal): Promise<void> {
  while (options.deployment.schedules.size > 0 && !signal.aborted) {
    const next = await fireDue(options).catch((thrown) => void options.log("store", asFailure(thrown).message));
    const milliseconds = Math.min(Math.max(0, (next ?? Infinity) - options.now()), LONGEST_PAUSE_MS);
    await pause(milliseconds, undefined, { signal }).catch(() => {});
  }
}

/** Gives when to look again. */
async function fireDue({ deployment, schedules, now: timeNow, log, onFired }: TimetableOptions): Promise<number> {
  const states = new Map((await schedules.list()).map((state) => [state.name, state]));
  let soonest = Infinity;
  for (const [schedule, work] of deployment.schedules) {
    const [{ name, timing, mostAtOnce }, state, now] = [schedule, states.get(schedule.name), timeNow()];
    // Another timing is that of a server with newer files.
    const next = state?.timing === timing && !state.isPaused ? nextFiring(schedule, state, now) : undefined;
    soonest = Math.min(soonest, next ?? Infinity);
    if (next === undefined || next > now) continue;
    const [time, run] = [latestFiring(schedule, next, now), deployment.newRun(work)];
    const outcome = await schedules.fire({ name, timing, time, mostAtOnce }, run);
    const missed = time > next ? `, once for all that were missed since ${isoTime(next)}` : "";
    if (outcome === "overlaps") log(`schedule ${name}`, "skipped: an earlier run of it has not ended");
    if (outcome !== "fired") continue;
    log(`schedule ${name}`, `fired${missed}: ${runName(run.id)}`);
    onFired();
  }
  return soonest;
}
