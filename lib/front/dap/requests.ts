/** The arguments of each request that is served. Editors add fields of their own, which are dropped. */

import { z } from "zod";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";

const whole = z.int().nonnegative();
const source = z.object({ path: z.string().optional(), sourceReference: whole.optional() });
const thread = z.object({ threadId: whole });
const nothing = z.object({});

export const REQUESTS = {
  initialize: z.object({
    linesStartAt1: z.boolean().default(true),
    columnsStartAt1: z.boolean().default(true),
    pathFormat: z.literal("path").optional(),
  }),
  launch: z.object({
    program: z.string().min(1).optional(),
    agent: z.string().optional(),
    input: z.unknown().optional(),
    args: z.array(z.string()).optional(),
    recording: z.string().min(1).optional(),
    stopOnEntry: z.boolean().optional(),
    noDebug: z.boolean().optional(),
    rootAlias: z.string().optional(),
  }),
  setBreakpoints: z.object({
    source,
    breakpoints: z.array(z.object({
      line: whole,
      column: whole.optional(),
      condition: z.string().optional(),
      hitCondition: z.string().optional(),
      logMessage: z.string().optional(),
    })).default([]),
  }),
  breakpointLocations: z.object({
    source,
    line: whole,
    column: whole.optional(),
    endLine: whole.optional(),
    endColumn: whole.optional(),
  }),
  setExceptionBreakpoints: z.object({ filters: z.array(z.enum(["denial", "uncaught", "error", "effect"])) }),
  configurationDone: nothing,
  threads: nothing,
  stackTrace: thread.extend({ startFrame: whole.default(0), levels: whole.optional() }),
  scopes: z.object({ frameId: whole }),
  variables: z.object({
    variablesReference: whole,
    filter: z.enum(["indexed", "named"]).optional(),
    start: whole.optional(),
    count: whole.optional(),
  }),
  evaluate: z.object({ expression: z.string(), frameId: whole.optional(), context: z.string().optional() }),
  exceptionInfo: thread,
  source: z.object({ source: source.optional(), sourceReference: whole }),
  continue: nothing,
  next: thread,
  stepIn: thread,
  stepOut: thread,
  pause: nothing,
  terminate: nothing,
  disconnect: nothing,
};

export type Command = keyof typeof REQUESTS;

export type Arguments<Name extends Command> = z.output<typeof REQUESTS[Name]>;

export function readArguments(command: string, given: unknown): Arguments<Command> {
  if (!Object.hasOwn(REQUESTS, command)) throw new Failure("command", `The request ${cite(command)} is not supported`);
  // Some editors write null for a field that they leave out.
  const present = Object.entries(given ?? {}).filter(([name, value]) => value !== null || name === "input");
  const { data, error } = REQUESTS[command as Command].safeParse(Object.fromEntries(present));
  if (!error) return data;
  const [{ path, message }] = error.issues;
  throw new Failure("argument", `Cannot read ${cite(path.join("."))} of the request ${cite(command)}: ${message}`);
}
