import { z } from "zod";
import { Failure, withHint } from "../../../base/diagnostic.ts";
import { Quantity } from "../../../base/quantity.ts";
import { cite } from "../../../base/text.ts";
import { hasEnded, SCOPES } from "../../../bridge/store/store.ts";
import type { AgentDefinition } from "../../../eval/definitions.ts";
import { readLiteral } from "../../../runtime/literals.ts";
import { runName } from "../../../runtime/webhooks/log.ts";
import { Service } from "../../../session/service/service.ts";
import { mayReach } from "../../../session/service/tokens.ts";
import { isoTime, runView } from "../../../session/stored/views.ts";
import { API_ROOT } from "../api.ts";
import { type Exchange, json, Refusal, type Route, route } from "../route.ts";
import * as shapes from "../shapes.ts";

const LONGEST_WAIT_MS = 3_600_000;
const LONGEST_KEY = 255;
const HISTORY_LENGTH = 100;

/** A bare number is of seconds. */
export const WAIT = z.string().describe('How long to wait for the run to end, such as "30s"').transform(
  (text, context) => {
    const wait = readLiteral(/^\d+$/.test(text) ? `${text}s` : text);
    if (
      wait instanceof Quantity && wait.dimension === "duration" && wait.amount >= 0 && wait.amount <= LONGEST_WAIT_MS
    ) {
      return Math.ceil(wait.amount);
    }
    context.addIssue({ code: "custom", message: 'It must be a duration of up to an hour, such as "30s"' });
    return z.NEVER;
  },
).optional();

const INPUT = z.strictObject({ input: z.unknown().optional().describe("The agent's arguments, by name") });
const KEY = { "Idempotency-Key": "The same key and input give the same run again" };

export const AGENT_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/agents",
    summary: "List the agents, with the schema of each one's input",
    scopes: SCOPES,
    answers: { 200: z.array(shapes.AGENT) },
    answer: ({ service: { deployment }, caller }) =>
      json(
        deployment.agents.filter(({ handle }) => mayReach(caller, handle.name)).map((agent) =>
          deployment.offerOf(agent)
        ),
      ),
  }),
  route({
    method: "POST",
    path: "/agents/{name}/runs",
    summary: "Start a run",
    scopes: ["run"],
    query: z.strictObject({ wait: WAIT }),
    body: INPUT,
    headers: KEY,
    answers: { 200: shapes.RUN, 202: shapes.RUN },
    answer: async (exchange) => await answerWithRun(exchange, await queueCall(exchange), exchange.query.wait),
  }),
  route({
    method: "POST",
    path: "/agents/{id}/execute",
    summary: "Start a run, and answer as Symbiont does",
    scopes: ["run"],
    body: INPUT,
    headers: KEY,
    answers: { 200: shapes.EXECUTION },
    async answer(exchange): Promise<Response> {
      const id = await queueCall(exchange);
      return json({ execution_id: id, status: (await exchange.service.store.runs.summary(id))?.status });
    },
  }),
  route({
    method: "GET",
    path: "/agents/{id}/status",
    summary: "Say whether an agent is at work, as Symbiont does",
    scopes: ["read"],
    answers: { 200: shapes.AGENT_STATUS },
    async answer(exchange): Promise<Response> {
      const [{ handle: { id, name, state, created } }, { runs }] = [agentOf(exchange), exchange.service.store];
      const [[latest], [running]] = await Promise.all(
        ([undefined, "running"] as const).map((status) => runs.list({ limit: 1, agents: [name], status })),
      );
      const last_activity = isoTime(latest?.updated ?? created.epochMilliseconds);
      return json({ agent_id: id, state: running ? "Running" : state, last_activity });
    },
  }),
  route({
    method: "GET",
    path: "/agents/{id}/history",
    summary: `List an agent's latest ${HISTORY_LENGTH} runs, as Symbiont does`,
    scopes: ["read"],
    answers: { 200: shapes.HISTORY },
    async answer(exchange): Promise<Response> {
      const runs = await exchange.service.store.runs.list({
        limit: HISTORY_LENGTH,
        agents: [agentOf(exchange).handle.name],
      });
      return json({
        history: runs.map(({ id, status, created }) => ({ execution_id: id, status, timestamp: isoTime(created) })),
      });
    },
  }),
];

/** By its name or its id. */
function agentOf({ service, caller, subject }: Exchange<unknown, unknown>): AgentDefinition {
  const agent = service.deployment.agents.find(({ handle }) => handle.name === subject || handle.id === subject);
  // A token for other agents does not learn which there are.
  if (!mayReach(caller, agent?.handle.name ?? subject)) {
    throw new Refusal("forbidden", `The token is not for the agent ${cite(subject)}`);
  }
  if (!agent) throw new Refusal("not_found", `There is no agent ${cite(subject)}`);
  return agent;
}

async function queueCall(exchange: Exchange<unknown, unknown>): Promise<string> {
  const { service, service: { deployment }, caller, exactBody, headers } = exchange;
  const [agent, key] = [agentOf(exchange).handle.name, headers.get("idempotency-key")];
  if (key === "" || (key?.length ?? 0) > LONGEST_KEY) {
    throw new Refusal("bad_request", `Idempotency-Key must have 1 to ${LONGEST_KEY} characters`);
  }
  const call = { agent, caller: caller.name, input: exactBody.get("input"), isFromOutside: true };
  const work = await deployment.workFor(call).catch((thrown) => {
    throw thrown instanceof Failure ? new Refusal("invalid_input", withHint(thrown)) : thrown;
  });
  const receipt = await service.queue(deployment, work, key === null ? undefined : Service.fingerprintOf(work, key));
  if (!("hasOtherLabel" in receipt)) {
    service.log(`${API_ROOT}/agents/${agent}`, `202 accepted from ${caller.name}: ${runName(receipt.run)}`);
  } else if (receipt.hasOtherLabel) {
    throw new Refusal("conflict", "This Idempotency-Key came before with another input or agent");
  }
  return receipt.run!;
}

/** 200 if it has ended by the end of the wait, and else 202. */
export async function answerWithRun(
  { service, signal }: Exchange<unknown, unknown>,
  id: string,
  wait?: number,
): Promise<Response> {
  const patience = wait === undefined ? AbortSignal.abort() : AbortSignal.any([signal, AbortSignal.timeout(wait)]);
  const run = await service.awaitRun(id, ({ status }) => hasEnded(status), patience);
  if (!run) throw new Refusal("conflict", `The run ${id} has ended, and is no longer kept`);
  const status = wait !== undefined && hasEnded(run.status) ? 200 : 202;
  return json(runView(run), status, { location: `${API_ROOT}/runs/${id}` });
}
