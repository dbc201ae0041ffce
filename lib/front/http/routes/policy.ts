import { z } from "zod";
import { renderDiagnostic } from "../../../base/render.ts";
import { plain } from "../../../base/style.ts";
import { SURFACES } from "../../../project/policy/files.ts";
import defer * as table from "../../../project/policy/table.ts";
import { mayReach } from "../../../session/service/tokens.ts";
import { json, type Route, route } from "../route.ts";
import * as shapes from "../shapes.ts";

export const POLICY_ROUTES: readonly Route[] = [
  route({
    method: "GET",
    path: "/policy",
    summary: "Say which agent may call which tool",
    scopes: ["read"],
    query: z.strictObject({ under: z.enum(SURFACES).optional().describe("Add the rules of that folder of policies/") }),
    answers: { 200: shapes.MATRIX },
    async answer({ service, caller, query }): Promise<Response> {
      const { errors, ...rest } = await table.tableOf(service.project, query.under, (name) => mayReach(caller, name));
      const { mask } = service;
      // An error quotes a rule, which may be about any agent.
      const told = errors.map((error) => caller.agents ? "The policy has an error" : renderDiagnostic(error, plain));
      return json({ ...rest, errors: told.map(mask) });
    },
  }),
];
