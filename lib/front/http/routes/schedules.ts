import { z } from "zod";
import type { Schedule } from "../../../analysis/schedules.ts";
import { cite } from "../../../base/text.ts";
import { scheduleViews } from "../../../session/service/timetable.ts";
import { mayReach } from "../../../session/service/tokens.ts";
import type { CallWork } from "../../../session/stored/work.ts";
import { type Exchange, json, Refusal, type Route, route } from "../route.ts";
import * as shapes from "../shapes.ts";
import { answerWithRun, WAIT } from "./agents.ts";

export const SCHEDULE_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/schedules",
    summary: "List the schedules, with their next times",
    scopes: ["read"],
    answers: { 200: z.array(shapes.SCHEDULE) },
    async answer(exchange): Promise<Response> {
      const all = [...exchange.service.deployment.schedules.keys()];
      return json(await viewsOf(exchange, all.filter(({ agent }) => mayReach(exchange.caller, agent))));
    },
  }),
  ...(["pause", "resume"] as const).map((verb) =>
    route({
      method: "POST",
      path: `/schedules/{name}/${verb}`,
      summary: verb === "pause" ? "Stop a schedule from firing" : "Let it fire again, from now on",
      scopes: ["run"],
      answers: { 200: shapes.SCHEDULE },
      async answer(exchange): Promise<Response> {
        const [[schedule], { service, caller }] = [scheduleOf(exchange), exchange];
        await service.store.schedules.setPaused(schedule.name, verb === "pause");
        service.log(`schedule ${schedule.name}`, `${verb}d by ${caller.name}`);
        return json((await viewsOf(exchange, [schedule]))[0]);
      },
    })
  ),
  route({
    method: "POST",
    path: "/schedules/{name}/trigger",
    summary: "Start a schedule's run now, in the token's name",
    scopes: ["run"],
    query: z.strictObject({ wait: WAIT }),
    answers: { 200: shapes.RUN, 202: shapes.RUN },
    async answer(exchange): Promise<Response> {
      const [[, work], { service, caller, query }] = [scheduleOf(exchange), exchange];
      // Or a token could borrow what policy allows the schedule.
      const { run } = await service.queue(service.deployment, { ...work, caller: caller.name });
      return answerWithRun(exchange, run!, query.wait);
    },
  }),
];

function scheduleOf({ service, caller, subject }: Exchange<unknown, unknown>): [Schedule, CallWork] {
  const found = service.deployment.schedules.entries().find(([{ name }]) => name === subject);
  if (found && mayReach(caller, found[0].agent)) return found;
  throw new Refusal("not_found", `There is no schedule ${cite(subject)}`);
}

async function viewsOf({ service }: Exchange<unknown, unknown>, schedules: readonly Schedule[]): Promise<object[]> {
  return scheduleViews(schedules, await service.store.schedules.list());
}
