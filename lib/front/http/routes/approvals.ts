import { z } from "zod";
import { cite } from "../../../base/text.ts";
import type { Approval } from "../../../bridge/store/store.ts";
import { mayReach } from "../../../session/service/tokens.ts";
import { approvalView, whyClosed } from "../../../session/stored/views.ts";
import { type Exchange, json, Refusal, type Route, route } from "../route.ts";
import * as shapes from "../shapes.ts";

export const APPROVAL_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/approvals",
    summary: "List the calls that wait for a person, oldest first",
    scopes: ["read", "approve"],
    answers: { 200: z.array(shapes.APPROVAL) },
    async answer(exchange): Promise<Response> {
      const pending = await exchange.service.store.approvals.pending();
      const visible = await Promise.all(pending.map((approval) => isVisible(exchange, approval)));
      return json(pending.filter((_, i) => visible[i]).map(approvalView));
    },
  }),
  route({
    method: "POST",
    path: "/approvals/{id}/approve",
    summary: "Allow a call, in the token's name",
    scopes: ["approve"],
    answers: { 200: shapes.VERDICT },
    answer: (exchange) => decide(exchange, true),
  }),
  route({
    method: "POST",
    path: "/approvals/{id}/deny",
    summary: "Refuse a call, in the token's name",
    scopes: ["approve"],
    body: z.strictObject({ reason: z.string().max(2000).optional() }),
    answers: { 200: shapes.VERDICT },
    answer: (exchange) => decide(exchange, false, exchange.body.reason),
  }),
];

/** It goes with its run's agent, whichever agent below that has made the call. */
async function isVisible({ service, caller }: Exchange<unknown, unknown>, { run }: Approval): Promise<boolean> {
  return !caller.agents || mayReach(caller, (await service.store.runs.summary(run))?.agent ?? "");
}

async function decide(exchange: Exchange<unknown, unknown>, approved: boolean, reason?: string): Promise<Response> {
  const { service, service: { store: { approvals } }, caller, subject: id } = exchange;
  const by = caller.person ?? caller.name;
  const find = async () => (await approvals.find(id)).find((approval) => approval.id === id);
  const approval = await find();
  if (!approval || !await isVisible(exchange, approval)) {
    throw new Refusal("not_found", `There is no approval ${cite(id)}`);
  }
  if (!await service.decide(approval, { approved, by, reason })) {
    throw new Refusal("conflict", `The approval can no longer be decided: ${whyClosed(await find() ?? approval)}`);
  }
  return json({ id, run: approval.run, approved, by });
}
