/** What the API answers with. The OpenAPI document has these, and a test holds the answers to them. */

import { z } from "zod";
import { STATUSES } from "../../bridge/store/store.ts";

const TIME = z.iso.datetime();

export const STATUS = z.enum(STATUSES);

export const ERROR = z.object({ error: z.string(), code: z.string() });

export const HEALTH = z.object({ status: z.string(), version: z.string(), uptime_seconds: z.int(), timestamp: TIME });

export const AGENT = z.object({
  id: z.uuid(),
  name: z.string(),
  state: z.string(),
  description: z.string().optional(),
  input_schema: z.looseObject({}),
});

export const RUN_SUMMARY = z.object({
  id: z.uuid(),
  agent: z.string(),
  kind: z.enum(["run", "delivery", "call"]),
  caller: z.string().optional(),
  status: STATUS,
  created: TIME,
  updated: TIME,
  due: TIME.optional().describe("When a server will go on with it"),
  note: z.string().optional().describe("What it waits for, or what is in doubt"),
  retries: z.int(),
});

export const RUN = RUN_SUMMARY.extend({
  input: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ code: z.string(), message: z.string(), hint: z.string().optional(), at: z.string().optional() })
    .optional(),
});

export const APPROVAL = z.object({
  id: z.uuid(),
  run: z.uuid(),
  agent: z.string(),
  tool: z.string(),
  arguments: z.looseObject({}),
  question: z.string(),
  created: TIME,
  expires: TIME,
});

export const VERDICT = z.object({ id: z.uuid(), run: z.uuid(), approved: z.boolean(), by: z.string() });

export const SCHEDULE = z.object({
  name: z.string(),
  agent: z.string(),
  timing: z.string(),
  status: z.enum(["active", "paused", "ended"]),
  next: TIME.optional(),
  last_run: z.uuid().optional(),
});

export const EXECUTION = z.object({ execution_id: z.uuid(), status: STATUS });
export const AGENT_STATUS = z.object({ agent_id: z.uuid(), state: z.string(), last_activity: TIME });
export const HISTORY = z.object({ history: z.array(EXECUTION.extend({ timestamp: TIME })) });
