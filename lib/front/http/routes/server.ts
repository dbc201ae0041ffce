/** What a server says of itself. */

import { basename } from "node:path";
import { SCOPES, STATUSES } from "../../../bridge/store/store.ts";
import { VERSION } from "../../../project/version.ts";
import type { Service } from "../../../session/service/service.ts";
import { json, Refusal, type Route, route } from "../route.ts";
import * as shapes from "../shapes.ts";

function health(status: string, code = 200): Response {
  const uptime_seconds = Math.floor(performance.now() / 1000);
  return json({ status, version: VERSION, uptime_seconds, timestamp: new Date() }, code);
}

function readiness({ store }: Service): Promise<Response> {
  return store.runs.summary("").then(() => health("healthy"), () => health("unhealthy", 503));
}

export const SERVER_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/health/live",
    summary: "Say that the process answers",
    scopes: null,
    answers: { 200: shapes.HEALTH },
    answer: () => health("healthy"),
  }),
  ...["/health", "/health/ready"].map((path) =>
    route({
      method: "GET",
      path,
      summary: "Say whether the store answers too",
      scopes: null,
      answers: { 200: shapes.HEALTH, 503: shapes.HEALTH },
      answer: ({ service }) => readiness(service),
    })
  ),
  route({
    method: "GET",
    path: "/caller",
    summary: "Say whose token this is, and what it may do",
    scopes: SCOPES,
    answers: { 200: shapes.CALLER },
    answer({ service, caller: { name, scopes, agents } }): Response {
      // It quotes source, which may be that of any agent.
      const problem = scopes.includes("read") && !agents ? service.problem : undefined;
      return json({ name, scopes, agents, project: basename(service.project.root), problem });
    },
  }),
  route({
    method: "GET",
    path: "/metrics",
    summary: "Give figures for Prometheus",
    scopes: ["read"],
    answers: { 200: "text/plain" },
    async answer({ service, caller }): Promise<Response> {
      if (caller.agents) throw new Refusal("forbidden", "The figures are of all agents, and the token is for some");
      return new Response(await metrics(service), {
        headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
      });
    },
  }),
];

async function metrics({ store, totals }: Service): Promise<string> {
  const [counts, pending] = await Promise.all([store.runs.counts(), store.approvals.pending()]);
  const byStatus = (figures: Partial<Record<string, number>>) =>
    STATUSES.map((status) => `{status="${status}"} ${figures[status] ?? 0}`);
  const families: [name: string, help: string, samples: string[]][] = [
    ["symbi_runs", "Runs in the store.", byStatus(counts)],
    ["symbi_approvals_pending", "Calls that wait for a person.", [` ${pending.length}`]],
    [
      "symbi_executions_total",
      "Executions by this process, by the status that they left their run in.",
      byStatus(totals.executions),
    ],
    ["symbi_model_calls_total", "Calls to models by this process.", [` ${totals.ModelCalled}`]],
    ["symbi_tool_calls_total", "Calls to tools by this process.", [` ${totals.ToolCalled}`]],
    ["symbi_denials_total", "Effects that were denied in this process.", [` ${totals.EffectDenied}`]],
    ["symbi_tokens_total", "Model tokens used by this process.", [` ${totals.tokens}`]],
    ["symbi_cost_usd_total", "What those cost, where the price is known.", [` ${totals.cost}`]],
    ["process_resident_memory_bytes", "Resident memory.", [` ${Deno.memoryUsage().rss}`]],
  ];
  return families.flatMap(([name, help, samples]) => [
    `# HELP ${name} ${help}`,
    `# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}`,
    ...samples.map((sample) => name + sample),
  ]).join("\n") + "\n";
}
