/**
 * The recording file: a header, and then a line for each thing that happened, in order. Every released version must
 * stay readable, so a change here, or in what a step's request holds, needs a new version and a migration.
 */

import { z } from "zod";
import { Failure } from "../../base/diagnostic.ts";
import type { Step, StepSite } from "../../eval/handler.ts";
import { fromStored } from "../../eval/plain.ts";
import type { Cancellation } from "../../eval/tasks/cancellation.ts";

export const FORMAT = "symbi-recording";
export const VERSION = 2;

const COUNT = z.int().nonnegative();
const DOLLARS = z.number().nonnegative();
const TEXTS = z.array(z.string());
const STORED_VALUE = z.custom<unknown>(isStored);
const INPUT = z.string().regex(/^[1-9]\d*$/);
const RESPONSE = z.object({ status: COUNT, headers: z.record(z.string(), z.string()), body: z.string() });

/** The `value` of each effect, so that a damaged file is refused. One that is not listed may have any. */
const VALUES = new Map<string, z.ZodType>(Object.entries({
  read: z.string(),
  list: TEXTS,
  write: z.null(),
  memory_search: TEXTS,
  recall: TEXTS,
  memory_write: z.null(),
  model: z.object({
    content: z.string(),
    calls: z.array(z.object({ call_id: z.string(), name: z.string(), arguments: z.string() })),
    finish: z.enum(["stop", "tool_calls", "max_tokens", "content_filter", "refusal"]),
    usage: z.object({ prompt_tokens: COUNT, completion_tokens: COUNT, total_tokens: COUNT }),
    cost: DOLLARS.optional(),
  }),
  /** Of a token. Null if it is not known. */
  price: z.object({ input: DOLLARS, output: DOLLARS }).nullable(),
  tool: z.object({ failed: z.boolean(), text: z.string(), details: RESPONSE.optional() }),
  http: RESPONSE,
  host: STORED_VALUE,
  /** Null if there was nobody to ask. */
  approval: z.union([
    z.boolean(),
    z.object({ approved: z.boolean(), by: z.string().optional(), reason: z.string().optional() }),
  ]).nullable(),
  snapshot: z.string(),
  /** Of `_` and its kind, from before the recording. */
  result: STORED_VALUE,
  /** What `:reload` found to do. */
  reload: z.object({
    loads: z.array(z.object({ files: TEXTS, changed: TEXTS })),
    modules: TEXTS,
    texts: TEXTS,
    gone: TEXTS,
  }),
  thread: z.object({
    messages: z.array(z.looseObject({ role: z.enum(["user", "assistant", "tool"]), content: z.string() })),
    labels: TEXTS,
  }),
  attachment: z.string(),
  clock: z.int().min(-8.64e15).max(8.64e15),
  random: z.number().min(0).lt(1),
  id: z.string(),
  agent: z.object({ id: z.string(), created: z.iso.datetime() }),
  journal: z.object({ run_id: z.string(), path: z.string(), public_key: z.string() }),
  journal_sync: z.null(),
  journal_end: z.null(),
  sleep: z.null(),
  provider: z.object({ name: z.string(), model: z.string() }),
  /** A deadline that passed. */
  timeout: z.null(),
  /** A run was stopped from outside: by the operator, or by a limit. */
  cancel: z.object({ code: z.string(), message: z.string(), hint: z.string().optional() }),
}));

/** Of a recording that was made from a stored run. Its one input is that run. */
const STORED_RUN = z.object({
  id: z.string(),
  /** What it was to do, as the store has that. */
  start: z.string(),
  /** The file of `symbi run`. Any other run begins from the snapshot. */
  file: z.string().optional(),
  /** Its random numbers and ids follow from this. */
  seed: z.string(),
  /** When it began, in milliseconds since 1970. */
  created: COUNT,
  /** It was stopped from outside, or had yet to end. */
  unfinished: z.literal(true).optional(),
});

const HEADER = z.object({
  /** It is left out of comparisons, so that a project can move. */
  root: z.string(),
  /** The names of the host's functions. */
  functions: TEXTS,
  /** What `:model` had chosen. */
  model: z.string().optional(),
  /** The starting state, as a snapshot file has it. */
  snapshot: z.unknown().optional(),
  run: STORED_RUN.optional(),
  /** How many values the inputs had given, for `_`. */
  results: COUNT.optional(),
  /** Those that had been loaded into it: a digest of each item, and what the item declares. */
  files: z.array(z.object({
    name: z.string(),
    imported: z.literal(true).optional(),
    items: z.array(z.object({ digest: z.string(), kind: z.string(), name: z.string().optional() })),
  })).optional(),
});

const ERROR = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string().optional(),
  fields: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
  adapted: z.literal(true).optional(),
  overloaded: z.object({ retry_after: z.number().optional() }).optional(),
  cut_off: z.literal(true).optional(),
  outage: z.literal(true).optional(),
  not_done: z.literal(true).optional(),
});

/**
 * When something came in from outside. `work` counts the turns and step checks of all recorded runs until then, and
 * `busy` says that some task could still have gone on.
 */
const ARRIVAL = z.object({ work: COUNT, busy: z.literal(true).optional() });

/** A step without `work` gave no other task a turn. */
const EFFECT = z.object({
  effect: z.string(),
  task: z.string(),
  step: COUNT.optional(),
  request: z.looseObject({}).optional(),
  /** In place of a request that was too large for the store. */
  digest: z.string().optional(),
  value: z.unknown().optional(),
  error: ERROR.optional(),
  /** It was cancelled, or the recording ended, before it had an outcome. */
  unfinished: z.literal(true).optional(),
  ...ARRIVAL.partial().shape,
}).refine(
  ({ effect, value, error, unfinished }) =>
    error || unfinished || (VALUES.get(effect)?.safeParse(value).success ?? true),
  {
    path: ["value"],
  },
);

/** By the field that tells them apart. */
const LINES = {
  command: ARRIVAL.extend({
    command: z.string(),
    task: INPUT,
    /** If the input was a host's call, and `command` only describes it. */
    call: z.object({ name: z.string(), input: STORED_VALUE.optional(), byName: z.literal(true).optional() }).optional(),
    cooperative: z.literal(true).optional(),
  }),
  output: z.object({ output: z.string(), task: INPUT }),
  printed: z.object({ printed: z.string(), task: z.string() }),
  end: ARRIVAL.extend({ end: z.literal(true) }),
  effect: EFFECT,
};

export type Header = z.infer<typeof HEADER>;
export type FileOutline = NonNullable<Header["files"]>[number];
export type Line = z.infer<typeof LINES[keyof typeof LINES]>;
export type Arrival = z.infer<typeof ARRIVAL>;
export type CommandLine = z.infer<typeof LINES.command>;
export type EffectLine = z.infer<typeof EFFECT>;
export type RecordedOutcome = Pick<EffectLine, "value" | "error" | "unfinished">;

export interface Recording {
  readonly header: Header;
  readonly lines: readonly Line[];
  readonly legacy?: Legacy;
}

/** What stands in for the facts that an earlier format does not have. */
export interface Legacy {
  strandOf(taskPath: string): string;
  /** The part of a request that symbi still words as it did. */
  comparable(effect: string, request: Record<string, unknown>): object;
  /** Such a step gives nothing. */
  predates(effect: string): boolean;
  /** A text, without the parts of symbi's own messages that have since been reworded. */
  asWorded(text: string): string;
  /** Why the task's input was stopped, at a point that is not known. */
  stopOf(taskPath: string): Cancellation | undefined;
  /** Such a strand may get further today than it did. */
  wasCancelled(strand: string): boolean;
  countsWork(taskPath: string, next: Line | undefined): boolean;
}

export function lineFor({ taskPath }: StepSite, { effect, request }: Pick<Step, "effect" | "request">): EffectLine {
  return { effect, task: taskPath.text, step: taskPath.steps, request: request?.() as EffectLine["request"] };
}

/** `number` is the line's, for the error. */
export function checkedHeader(json: unknown, number: number): Header {
  return checked(HEADER, json, number);
}

export function checkedLine(json: unknown, number: number): Line {
  return checked<Line>(Object.entries(LINES).find(([field]) => field in Object(json))?.[1] ?? EFFECT, json, number);
}

function checked<T>(schema: z.ZodType<T>, json: unknown, number: number): T {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const field = error.issues[0].path.join(".");
  throw new Failure(
    "file",
    `line ${number} is damaged: ${field ? `its ${field} is not valid` : "it is no JSON object"}`,
  );
}

function isStored(json: unknown): boolean {
  try {
    fromStored(json);
    return json !== undefined;
  } catch {
    return false;
  }
}
