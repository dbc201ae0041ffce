/**
 * The recording file: a header, and then a line for each thing that happened, in order. Every released version must
 * stay readable, so a change here, or in what a query's request holds, needs a new version and a migration.
 */

import { z } from "zod";
import { Failure } from "../../base/diagnostic.ts";
import type { Query } from "../../eval/handler.ts";

export const FORMAT = "symbi-recording";
export const VERSION = 1;

/** `timeout` is a time-out that fired, and `cancel` the point at which a strand was cancelled. */
export type EffectName = Query["effect"] | "timeout" | "cancel";

const COUNT = z.int().nonnegative();
const TEXTS = z.array(z.string());

/** The `value` of each effect. */
const VALUES: Readonly<Record<EffectName, z.ZodType>> = {
  read: z.string(),
  list: TEXTS,
  write: z.null(),
  memory_search: TEXTS,
  memory_write: z.null(),
  model: z.object({
    content: z.string(),
    calls: z.array(z.object({ call_id: z.string(), name: z.string(), arguments: z.string() })),
    finish: z.enum(["stop", "tool_calls", "max_tokens", "content_filter", "refusal"]),
    usage: z.object({ prompt_tokens: COUNT, completion_tokens: COUNT, total_tokens: COUNT }),
  }),
  tool: z.object({ failed: z.boolean(), text: z.string() }),
  http: z.object({ status: COUNT, headers: z.record(z.string(), z.string()), body: z.string() }),
  /** JSON. */
  host: z.string(),
  /** Null if there was nobody to ask. */
  approval: z.boolean().nullable(),
  snapshot: z.string(),
  clock: z.int().min(-8.64e15).max(8.64e15),
  random: z.number().min(0).lt(1),
  id: z.string(),
  agent: z.object({ id: z.string(), created: z.iso.datetime() }),
  journal: z.object({ run_id: z.string(), path: z.string(), public_key: z.string() }),
  journal_end: z.null(),
  sleep: z.null(),
  provider: z.object({ name: z.string(), model: z.string() }),
  timeout: z.null(),
  cancel: z.null(),
};

const HEADER = z.object({
  /** It is left out of comparisons, so that a project can move. */
  root: z.string(),
  /** The names of the host's functions. */
  functions: TEXTS,
  /** The starting state, as a snapshot file has it. */
  snapshot: z.unknown(),
});

const ERROR = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string().optional(),
  /** The provider was overloaded, so the call was worth another attempt. */
  overloaded: z.object({ retry_after: z.number().optional() }).optional(),
});

const EFFECT = z.object({
  effect: z.enum(Object.keys(VALUES) as EffectName[]),
  strand: z.string(),
  request: z.looseObject({}).optional(),
  value: z.unknown().optional(),
  error: ERROR.optional(),
  /** It was cancelled, or the recording ended, before it had an outcome. */
  unfinished: z.literal(true).optional(),
}).refine(({ effect, value, error, unfinished }) => error || unfinished || VALUES[effect].safeParse(value).success, {
  path: ["value"],
});

/** By the field that tells them apart. */
const LINES = {
  command: z.object({ command: z.string() }),
  output: z.object({
    output: z.string(),
    interrupted: z.literal(true).optional(),
    timed_out: z.literal(true).optional(),
  }),
  printed: z.object({ printed: z.string(), strand: z.string() }),
  effect: EFFECT,
};

export type Header = z.infer<typeof HEADER>;
export type Line = z.infer<typeof LINES[keyof typeof LINES]>;
export type EffectLine = z.infer<typeof EFFECT>;
export type Outcome = Pick<EffectLine, "value" | "error" | "unfinished">;

export interface Recording {
  readonly header: Header;
  readonly lines: readonly Line[];
}

export function lineFor({ effect, request }: Query, strand: string): EffectLine {
  return { effect, strand, request: request?.() as EffectLine["request"] };
}

/** A last line that a crash has cut short is left out. */
export function readRecording(text: string): Recording {
  const rows = text.split("\n").map((row, i) => ({ number: i + 1, row })).filter(({ row }) => row.trim() !== "")
    .map(({ number, row }) => ({ number, json: jsonIn(row) }));
  if (rows.length > 1 && rows.at(-1)!.json === undefined && !/\n\s*$/.test(text.slice(-100))) rows.pop();
  const [first, ...others] = rows;
  const { format, version, command } = first?.json ?? {};
  if (format !== FORMAT) {
    const reason = command === undefined ? "it is not a recording" : "it has no header, so it holds no effects";
    throw new Failure("file", reason, "Make one with :record on FILE");
  }
  if (typeof version === "number" && version > VERSION) {
    const reason = `it has format version ${version}, and this symbi reads up to version ${VERSION}`;
    throw new Failure("file", reason, "It was recorded by a newer symbi. Upgrade to replay it");
  }
  if (version !== VERSION) throw new Failure("file", "it has no valid version");
  return { header: checked(HEADER, first), lines: others.map((row) => checked(schemaFor(row.json), row)) };
}

function jsonIn(row: string): Record<string, unknown> | null | undefined {
  try {
    return JSON.parse(row);
  } catch {
    return undefined;
  }
}

function schemaFor(json: unknown): z.ZodType<Line> {
  return Object.entries(LINES).find(([field]) => field in Object(json))?.[1] ?? EFFECT;
}

function checked<T>(schema: z.ZodType<T>, { number, json }: { number: number; json: unknown }): T {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const field = error.issues[0].path.join(".");
  throw new Failure(
    "file",
    `line ${number} is damaged: ${field ? `its ${field} is not valid` : "it is no JSON object"}`,
  );
}

/** Tells apart the time-outs of one length that a strand sets. */
export class Timeouts {
  readonly #counts = new Map<string, number>();

  next(strand: string, milliseconds: number): Record<string, number> {
    const key = `${strand} ${milliseconds}`;
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    return { milliseconds, count: this.#counts.get(key)! };
  }
}
