import { z } from "zod";
import { SCOPES } from "../../bridge/store/store.ts";
import { openApiOf } from "./openapi.ts";
import { json, type Route, route } from "./route.ts";
import { AGENT_ROUTES } from "./routes/agents.ts";
import { APPROVAL_ROUTES } from "./routes/approvals.ts";
import { POLICY_ROUTES } from "./routes/policy.ts";
import { RUN_ROUTES } from "./routes/runs.ts";
import { SCHEDULE_ROUTES } from "./routes/schedules.ts";
import { SERVER_ROUTES } from "./routes/server.ts";

export const ROUTES: readonly Route[] = [
  ...AGENT_ROUTES,
  ...RUN_ROUTES,
  ...APPROVAL_ROUTES,
  ...SCHEDULE_ROUTES,
  ...POLICY_ROUTES,
  ...SERVER_ROUTES,
  route({
    method: "GET",
    path: "/openapi.json",
    summary: "Describe this API",
    scopes: SCOPES,
    answers: { 200: z.looseObject({ openapi: z.string() }) },
    answer: () => json(openApiOf(ROUTES)),
  }),
];
