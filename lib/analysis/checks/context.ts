import type { Document } from "../document.ts";
import type { RuleSubjects } from "../idle_rules.ts";
import type { ToolSchema } from "../types/schemas.ts";
import type { Waivers } from "../safeguards.ts";

/** What the project adds to a file. */
export interface Context extends Waivers {
  /** Its ceiling, if it has one. */
  readonly allowedCapabilities?: readonly string[];
  /** Whether to point out what Symbiont's own parsers would reject. */
  readonly portability?: boolean;
  readonly tools?: ReadonlySet<string>;
  readonly toolSchemas?: ReadonlyMap<string, ToolSchema>;
  /** For each tool, its arguments in order, with "string", "number" or "boolean" for those that are one. */
  readonly toolArguments?: ReadonlyMap<string, ReadonlyMap<string, string>>;
  /** The functions and agents of all its files. */
  readonly callables?: () => RuleSubjects["callables"];
  /** The files of `agents/`, for one that is among them or has tests, and so can use their declarations. */
  readonly lendersTo?: (document: Document) => readonly Document[];
}
