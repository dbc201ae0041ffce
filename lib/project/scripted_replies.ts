/** The file of replies that `script` under `[provider]` names. */

import { z } from "zod";
import { Failure, messageOf } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { readUnasked } from "./held.ts";
import { parseToml } from "./toml.ts";

interface ScriptedReply {
  /** Texts that the latest message must all have. */
  readonly when: readonly string[];
  /** Text, or data for a typed call. */
  readonly say?: unknown;
  readonly tool_call?: string;
  readonly arguments?: unknown;
}

const REPLY = z.strictObject({
  when: z.union([z.string().transform((text) => [text]), z.array(z.string())], "must be a text or a list of texts")
    .default([]),
  say: z.json("must be a value that JSON can hold").optional(),
  tool_call: z.string("must be the name of a tool").optional(),
  arguments: z.record(z.string(), z.json("must be a value that JSON can hold"), "must be a table").optional(),
})
  .refine(({ say, tool_call }) => (say === undefined) !== (tool_call === undefined), "needs either say or tool_call")
  .refine((reply) => !reply.arguments || reply.tool_call !== undefined, "has arguments and no tool_call");

const SCRIPT = z.strictObject({ reply: z.array(REPLY, "must be one or more [[reply]] tables") });

export function readScript(root: string, file: string): ScriptedReply[] {
  const { text } = readUnasked(root, file);
  let document: unknown;
  try {
    document = parseToml(text);
  } catch (thrown) {
    throw new Failure("config", `Cannot read ${cite(file)}: ${messageOf(thrown)}`);
  }
  const { data, error } = SCRIPT.safeParse(document);
  if (!error) return data.reply;
  const hint = "Each [[reply]] has when, and then either say, or tool_call and arguments";
  throw new Failure("config", `Cannot use ${cite(file)}: ${error.issues.map(problemOf).join("; ")}`, hint);
}

function problemOf(issue: z.core.$ZodIssue): string {
  const [, index, ...keys] = issue.path;
  const problem = issue.code === "unrecognized_keys" ? `has the unknown key ${cite(issue.keys[0])}` : issue.message;
  const place = typeof index === "number" ? `reply ${index + 1}` : issue.path[0] ?? "it";
  return `${keys.length > 0 ? `${keys.join(".")} of ` : ""}${String(place)} ${problem}`;
}
