/** `symbi schedules`. It runs none of the files. */

import type { Schedule } from "../../analysis/schedules.ts";
import { textTable } from "../../base/table.ts";
import type { Schedules, ScheduleState } from "../../bridge/store/store.ts";
import type { Project } from "../../project/project.ts";
import { readPrograms, schedulesIn } from "../../session/service/programs.ts";
import { scheduleViews } from "../../session/service/timetable.ts";
import { localTime } from "../../session/stored/reports.ts";
import type { Output } from "../terminal/output.ts";

export async function list(
  project: Project,
  stored: Schedules,
  paths: readonly string[],
  json: boolean | undefined,
  stdout: Output,
): Promise<void> {
  const [schedules, states] = [schedulesIn(readPrograms(project, paths)), await stored.list()];
  if (json) return stdout.writeJson(scheduleViews(schedules, states));
  stdout.writeLine(schedules.length > 0 ? scheduleTable(schedules, states) : "No schedules");
}

export function scheduleTable(schedules: readonly Schedule[], states: readonly ScheduleState[]): string {
  const rows = scheduleViews(schedules, states).map(({ name, agent, timing, status, next }) => {
    const time = Date.parse(next ?? "");
    const when = next ? localTime(time) + (time < Date.now() ? " (overdue)" : "") : status;
    return [name, agent, timing, when];
  });
  return textTable(["Schedule", "Agent", "When", `Next (${Temporal.Now.timeZoneId()})`], rows);
}
