/** What a server said of a tool when its manifest was written. A tool that has changed since is not called. */

import { z } from "zod";
import { Failure, messageOf } from "../../../base/diagnostic.ts";
import { cite, listed, printableJson } from "../../../base/text.ts";
import { readForeignJson } from "../../../eval/json_read.ts";
import { UNMETERED } from "../../../eval/meter.ts";
import { Validator } from "../../../eval/schema/validator.ts";
import { canonicalJson } from "../../journal/canonical.ts";

/** The parts of a JSON Schema that are read. A server may put anything in them. */
export interface Schema {
  readonly [keyword: string]: unknown;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
}

const SCHEMA = z.record(z.string(), z.unknown());

/** Of a listed tool, this keeps all that a manifest is made from. */
const PIN = z.object({
  description: z.string().optional(),
  inputSchema: SCHEMA as z.ZodType<Schema>,
  outputSchema: SCHEMA.optional(),
  annotations: z.object({ readOnlyHint: z.boolean().optional(), idempotentHint: z.boolean().optional() }).optional(),
});

export type Pin = z.infer<typeof PIN>;

const PARTS: Readonly<Record<keyof Pin, string>> = {
  description: "description",
  inputSchema: "input schema",
  outputSchema: "output schema",
  annotations: "hints",
};

export function pinOf(tool: unknown): Pin {
  const { annotations = {}, ...rest } = PIN.parse(tool);
  return Object.keys(annotations).length > 0 ? { ...rest, annotations } : rest;
}

export function readPin(json: string): Pin {
  try {
    return pinOf(JSON.parse(json));
  } catch (thrown) {
    const cause = thrown instanceof z.ZodError ? "it describes no tool" : messageOf(thrown);
    throw new Failure("tool", `mcp.pinned is damaged: ${cause}. Delete the manifest, and run: symbi mcp sync`);
  }
}

/** It can stand between TOML's `'''`, and hides nothing from a reader. */
export function writePin(pin: Pin): string {
  return printableJson(JSON.stringify(pin, null, 2)).replaceAll("'''", "''\\u0027");
}

/** The names of the parts that differ. */
export function changesIn(before: Pin, after: Pin): string[] {
  const keys = Object.keys(PARTS) as (keyof Pin)[];
  return keys.filter((key) => spelling(before[key]) !== spelling(after[key])).map((key) => PARTS[key]);
}

/** Some servers list `required` from a set, in another order each time. */
function spelling(part: unknown = null): string {
  const sorted = (key: string, value: unknown) => key === "required" && Array.isArray(value) ? value.toSorted() : value;
  return canonicalJson(JSON.parse(JSON.stringify(part, sorted)));
}

/** Gives the tool as the server lists it. */
export function requireUnchanged<Tool extends { name: string }>(
  pin: Pin,
  tools: readonly Tool[],
  server: string,
  name: string,
): Tool {
  const namesakes = tools.filter((tool) => tool.name === name);
  const refuse = (fault: string) => new Failure("tool", `The MCP server ${cite(server)} ${fault}`);
  if (namesakes.length === 0) throw refuse(`no longer has the tool ${cite(name)}`);
  const changes = [...new Set(namesakes.flatMap((tool) => changesIn(pin, pinOf(tool))))];
  if (changes.length === 0) return namesakes[0];
  throw refuse(
    `has changed the ${listed(changes, "and")} of ${cite(name)}, so it was not called. ` +
      "To see and accept the change, run: symbi mcp sync",
  );
}

/**
 * A server's own complaint about arguments looks like any other failure, which ends a model's loop. Found here, it goes
 * back to the model. A schema that cannot be used here, as one with look-around, is left to the server.
 */
export function argumentCheck({ inputSchema }: Pin): (json: string) => void {
  let validator: Validator | null | undefined;
  return (json) => {
    try {
      if (validator === undefined) validator = new Validator(JSON.stringify(inputSchema));
    } catch {
      validator = null;
    }
    const misfit = validator?.misfit(readForeignJson(json), UNMETERED);
    if (misfit) throw new Failure("tool", `The arguments do not fit the tool's schema ${misfit}`);
  };
}
