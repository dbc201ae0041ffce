import { z } from "zod";
import { cite } from "../../../base/text.ts";
import { shelfOf } from "../../../bridge/journal/shelves.ts";
import { hasEnded, type RunSummary } from "../../../bridge/store/store.ts";
import { type Caller, mayReach, maySee } from "../../../session/service/tokens.ts";
import { proofOf } from "../../../session/stored/proof.ts";
import { isoTime, runView, summaryView } from "../../../session/stored/views.ts";
import { eventStream } from "../event_stream.ts";
import { type Exchange, json, Refusal, type Route, route } from "../route.ts";
import * as shapes from "../shapes.ts";
import { asEvents, asSpans } from "../stream_formats.ts";
import { answerWithRun, WAIT } from "./agents.ts";

const LOG_PAGE_CHARACTERS = 2 ** 20;

const MOST_STEPS = 1000;
const DAY_MS = 86_400_000;

const MOMENT = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

const PAGE = z.strictObject({
  limit: z.coerce.number().int().min(1).max(1000).default(50),
  cursor: z.uuid().optional().describe("The `next` of the page before"),
  status: shapes.STATUS.optional(),
  agent: z.string().optional(),
  prefix: z.string().max(36).optional().describe("The start of the id"),
  search: z.string().max(200).optional().describe("Words that are all in the id, agent, caller, input or ending"),
  since: MOMENT.optional(),
  until: MOMENT.optional(),
});

const STEPS = z.strictObject({
  since: MOMENT.optional().describe("By default, a day before `until`"),
  until: MOMENT.optional().describe("By default, now"),
  steps: z.coerce.number().int().min(1).max(MOST_STEPS).default(24),
  agent: z.string().optional(),
});

export const RUN_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/runs",
    summary: "List runs, newest first",
    scopes: ["read"],
    query: PAGE,
    answers: { 200: z.object({ runs: z.array(shapes.RUN_SUMMARY), next: z.uuid().optional() }) },
    async answer({ service, caller, query: { limit, cursor: before, agent, ...filters } }): Promise<Response> {
      const agents = reached(caller, agent);
      const found = await service.store.runs.list({ ...filters, limit: limit + 1, before, agents });
      return json({
        runs: found.slice(0, limit).map(summaryView),
        next: found.length > limit ? found[limit - 1].id : undefined,
      });
    },
  }),
  route({
    method: "GET",
    path: "/activity",
    summary: "Count runs, failures, tokens and cost, in equal steps of time",
    scopes: ["read"],
    query: STEPS,
    answers: { 200: z.array(shapes.TALLY) },
    async answer({ service: { store }, caller, query }): Promise<Response> {
      const { until = store.now() + 1, since = until - DAY_MS, steps, agent } = query;
      if (since >= until) throw new Refusal("bad_request", "since must come before until");
      const length = Math.ceil((until - since) / steps);
      const tallies = await store.runs.tallies({ since, until }, length, reached(caller, agent));
      const byStep = new Map(tallies.map(({ step, ...tally }) => [step, tally]));
      return json(Array.from({ length: Math.ceil((until - since) / length) }, (_, step) => ({
        since: isoTime(since + step * length),
        until: isoTime(Math.min(until, since + (step + 1) * length)),
        ...byStep.get(step) ?? { runs: 0, failed: 0, tokens: 0, cost: 0 },
      })));
    },
  }),
  route({
    method: "GET",
    path: "/runs/{id}",
    summary: "Give one run. Without the scope read, a token has only those that it started",
    scopes: ["read", "run"],
    query: z.strictObject({ wait: WAIT }),
    answers: { 200: shapes.RUN },
    async answer(exchange): Promise<Response> {
      const { body, headers } = await answerWithRun(exchange, (await runOf(exchange)).id, exchange.query.wait);
      return new Response(body, { headers });
    },
  }),
  route({
    method: "GET",
    path: "/runs/{id}/events",
    summary: "Follow a run's events, from its start, until it ends",
    scopes: ["read", "run"],
    headers: { "Last-Event-ID": "Go on after this event" },
    answers: { 200: "text/event-stream" },
    async answer(exchange): Promise<Response> {
      const [{ service, caller, headers }, { id, status }] = [exchange, await runOf(exchange)];
      const last = headers.get("last-event-id") ?? "0";
      if (!/^\d{1,15}$/.test(last)) throw new Refusal("bad_request", "Last-Event-ID must be the id of an event");
      // This is how a browser is told not to connect again.
      const isOver = last !== "0" && hasEnded(status) &&
        (await service.store.events.after(id, Number(last), 1)).length === 0;
      return isOver ? new Response(null, { status: 204 }) : eventStream(exchange, id, asEvents(caller, Number(last)));
    },
  }),
  route({
    method: "GET",
    path: "/runs/{id}/spans",
    summary: "Follow a run's trace, from its start, until it ends",
    scopes: ["read"],
    answers: { 200: "text/event-stream" },
    answer: async (exchange) => eventStream(exchange, (await runOf(exchange)).id, asSpans()),
  }),
  route({
    method: "GET",
    path: "/runs/{id}/proof",
    summary: "Check a run's journals against the project's key",
    scopes: ["read"],
    answers: { 200: shapes.PROOF },
    async answer(exchange): Promise<Response> {
      const { project, store, options } = exchange.service;
      return json(await proofOf(store.runs, shelfOf(project, options.store), (await runOf(exchange)).id));
    },
  }),
  route({
    method: "GET",
    path: "/runs/{id}/log",
    summary: "Give a page of a run's events so far. An empty one is the last",
    scopes: ["read"],
    query: z.strictObject({ after: z.coerce.number().int().min(0).default(0).describe("How many to leave out") }),
    answers: { 200: z.array(z.looseObject({ type: z.string() })) },
    async answer(exchange): Promise<Response> {
      const events = await exchange.service.store.events.after((await runOf(exchange)).id, exchange.query.after, 500);
      let room = LOG_PAGE_CHARACTERS;
      return json(events.filter((event, i) => (room -= event.length) > 0 || i === 0).map((event) => JSON.parse(event)));
    },
  }),
  route({
    method: "POST",
    path: "/runs/{id}/cancel",
    summary: "Cancel a run",
    scopes: ["run"],
    answers: { 200: shapes.RUN_SUMMARY },
    async answer(exchange): Promise<Response> {
      const isCancelled = await exchange.service.cancel((await runOf(exchange)).id);
      const run = await runOf(exchange);
      if (!isCancelled && run.status !== "cancelled") throw new Refusal("conflict", `The run is ${run.status} already`);
      return json(summaryView(run));
    },
  }),
  route({
    method: "POST",
    path: "/runs/{id}/resume",
    summary: "Go on with a run",
    scopes: ["run"],
    query: z.strictObject({ wait: WAIT }),
    body: z.strictObject({
      in_doubt: z.enum(["retry", "fail"]).optional().describe("Repeat the call that is in doubt, or have it fail"),
    }),
    answers: { 200: shapes.RUN, 202: shapes.RUN },
    async answer(exchange): Promise<Response> {
      const [{ service, body, query }, { id, status }] = [exchange, await runOf(exchange)];
      if (status === "in_doubt" && !body.in_doubt) {
        throw new Refusal("conflict", 'The run is in doubt. Give in_doubt: "retry" or "fail"');
      }
      if (await service.resume(id, body.in_doubt)) return answerWithRun(exchange, id, query.wait);
      const run = await service.store.runs.get(id);
      if (run?.status === "completed") return json(runView(run));
      throw new Refusal("conflict", `The run is ${run?.status}`);
    },
  }),
];

/** The agent that is asked for, or else all that the caller may reach. */
function reached(caller: Caller, agent?: string): readonly string[] | undefined {
  return agent === undefined ? caller.agents : [agent].filter((name) => mayReach(caller, name));
}

/** One that the caller may not see is not found. */
async function runOf({ service, caller, subject }: Exchange<unknown, unknown>): Promise<RunSummary> {
  const run = await service.store.runs.summary(subject);
  if (run && maySee(caller, run)) return run;
  throw new Refusal("not_found", `There is no run ${cite(subject)}`);
}
