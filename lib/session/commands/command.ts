import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";

export interface Parameter {
  readonly name: string;
  readonly optional?: true;
  /** Takes the rest of the line, spaces and all. */
  readonly rest?: true;
  /** It is source code, which may run over several lines. */
  readonly code?: true;
  /** Recordings and the history leave it out. */
  readonly secret?: true;
  /** For completion, given the arguments before it and what has been typed of it. */
  readonly candidates?: (workspace: Workspace, earlier: readonly string[], typed: string) => readonly string[];
}

export interface Call {
  readonly workspace: Workspace;
  /** The command's own run. */
  readonly cx: RunContext;
  /** Whether the command's flag was given. */
  readonly flagged: boolean;
}

/** One row of the table that dispatch, help, completion and the docs all read. */
export interface Command {
  /** One or two words, without the colon. */
  readonly name: string;
  readonly aliases?: readonly string[];
  /** May stand before the arguments. */
  readonly flag?: string;
  readonly parameters?: readonly Parameter[];
  readonly summary: string;
  /** A replay runs it again. It passes over the others, which report on the project or the process, or change them. */
  readonly replayed?: true;
  /** An omitted argument is "". No other task runs while a promise is awaited, so what takes long must be a task. */
  run(call: Call, ...args: string[]): Result | Promise<Result> | Task<Result>;
}

export function usageOf({ name, flag, parameters = [] }: Command): string {
  const words = parameters.map(({ name, optional }) => optional ? `[${name}]` : `<${name}>`);
  return [`:${name}`, ...flag ? [`[${flag}]`] : [], ...words].join(" ");
}

export function summaryOf({ summary, aliases }: Command): string {
  return aliases ? `${summary} (also ${aliases.map((alias) => `:${alias}`).join(", ")})` : summary;
}
