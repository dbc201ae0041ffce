/** What the API answers with. The OpenAPI document has these, and a test holds the answers to them. */

import { z } from "zod";
import { SCOPES, STATUSES } from "../../bridge/store/store.ts";
import { SURFACES } from "../../project/policy/files.ts";
import { PROOF_STATES } from "../../session/stored/proof.ts";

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
  excerpt: z.string().optional().describe("In a list, the start of its input"),
  tokens: z.int().optional(),
  cost: z.number().optional().describe("In US dollars, of the calls whose price is known"),
});

export const RUN = RUN_SUMMARY.extend({
  input: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ code: z.string(), message: z.string(), hint: z.string().optional(), at: z.string().optional() })
    .optional(),
});

export const TALLY = z.object({
  since: TIME,
  until: TIME,
  runs: z.int(),
  failed: z.int(),
  tokens: z.int(),
  cost: z.number(),
});

const PROOF_STATE = z.enum(PROOF_STATES);

export const PROOF = z.object({
  state: PROOF_STATE.describe("That of its worst journal"),
  public_key: z.string().optional(),
  journals: z.array(z.object({ path: z.string(), state: PROOF_STATE, fault: z.string().optional() })),
});

export const MATRIX = z.object({
  agents: z.array(z.string()),
  tools: z.array(z.object({
    name: z.string(),
    description: z.string(),
    standings: z.array(z.union([z.literal("never"), z.array(z.string())]))
      .describe("For each agent: never, or the conditions that must all be met"),
  })),
  errors: z.array(z.string()).describe("While there are any, every call is denied"),
  surfaces: z.array(z.enum(SURFACES)).describe("Those that have rules of their own"),
});

export const CALLER = z.object({
  name: z.string(),
  scopes: z.array(z.enum(SCOPES)),
  agents: z.array(z.string()).optional(),
  project: z.string().describe("The name of its folder"),
  problem: z.string().optional().describe("Why the files as they are now are not served"),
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
