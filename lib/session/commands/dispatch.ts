/** Reading a `:command` line by the table. */

import { isSecretReference, withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { closest, suggest } from "../../base/suggest.ts";
import { cite, listed } from "../../base/text.ts";
import { MASK } from "../../bridge/known_secrets.ts";
import type { RunContext } from "../../eval/context.ts";
import { settled, type Task, wait } from "../../eval/tasks/task.ts";
import { parse } from "../../syntax/parse.ts";
import { PROMPT } from "../declare.ts";
import { evaluate } from "../evaluate.ts";
import type { Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import { type Command, usageOf } from "./command.ts";
import { COMMANDS } from "./table.ts";

const BY_NAME: ReadonlyMap<string, Command> = new Map(
  COMMANDS.flatMap((command) => [command.name, ...command.aliases ?? []].map((name) => [`:${name}`, command] as const)),
);

const FIRST_WORDS = [...new Set(BY_NAME.keys().map((name) => name.split(" ")[0]))];

export function isCommand(input: string): boolean {
  return /^\s*:/.test(input);
}

/** Hands out the words of a line one by one, and leaves the rest as it was typed. */
class Words {
  constructor(public rest: string) {}

  take(): string {
    const [taken, word] = /^(\S*)\s*/.exec(this.rest)!;
    this.rest = this.rest.slice(taken.length);
    return word;
  }

  takeRest(): string {
    const { rest } = this;
    this.rest = "";
    return rest;
  }

  takeIf(word: string | undefined): boolean {
    return word !== undefined && new Words(this.rest).take() === word && this.take() === word;
  }
}

/** The `name` of `name?`. */
export function askedAbout(input: string): string | undefined {
  if (!input.trimEnd().endsWith("?")) return undefined;
  return /^\s*([\p{L}_][\p{L}\p{M}\p{N}_.]*)\?\s*$/u.exec(input)?.[1];
}

/** Where code begins in an input: at its start, or after a command that takes some. Undefined if it has none. */
export function codeStart(input: string): number | undefined {
  if (!isCommand(input)) return 0;
  const words = new Words(input.trimStart());
  const takesCode = commandIn(words)?.parameters?.[0]?.code && /\S\s/.test(input);
  return takesCode ? input.length - words.rest.length : undefined;
}

export function* runInput(workspace: Workspace, cx: RunContext, input: string): Task<Result> {
  if (isCommand(input)) return yield* runCommand(workspace, cx, input);
  const name = askedAbout(input);
  if (name) {
    const { inspect } = yield* wait(import("../source/inspect.ts"));
    return inspect(workspace, cx, name) ?? (yield* runCommand(workspace, cx, `:help ${name}`));
  }
  if (input.trim() !== "") workspace.lastCode = input;
  return yield* evaluate(workspace, cx, parse(new Source(PROMPT, input)));
}

function* runCommand(workspace: Workspace, cx: RunContext, line: string): Task<Result> {
  const words = new Words(line.trim());
  const command = takeCommand(words);
  const misuse = (message: string) => new Failure("command", message, `Usage: ${usageOf(command)}`);
  const flagged = words.takeIf(command.flag);
  if (command.flag && words.rest.startsWith("--")) throw misuse(`Unknown option ${cite(words.take())}`);
  const args = (command.parameters ?? []).map(({ name, optional, rest }) => {
    if (words.rest === "" && !optional) throw misuse(`Missing <${name}> for :${command.name}`);
    return rest ? words.takeRest() : words.take();
  });
  if (words.rest !== "") throw misuse(`Unexpected ${cite(words.rest)} after :${command.name}`);
  const remote = workspace.attached;
  const there = remote && (yield* wait(import("./attached.ts"))).whenAttached(remote, command);
  const outcome = (there ?? command.run)({ workspace, cx, flagged }, ...args);
  return yield* outcome instanceof Promise ? wait(outcome) : settled(outcome);
}

/** Undefined if the line is no command, or a misspelt one. */
function commandIn(words: Words): Command | undefined {
  try {
    return takeCommand(words);
  } catch {
    return undefined;
  }
}

/** The command whose name is all of a text. */
export function commandNamed(text: string): Command | undefined {
  return BY_NAME.get(text.trim().replace(/\s+/g, " "));
}

export function isReplayed(input: string): boolean {
  return isCommand(input) ? commandIn(new Words(input.trim()))?.replayed === true : !askedAbout(input);
}

/** As it may be kept on the disk. A misspelling of a command that takes a secret is treated as that command. */
export function withoutSecret(input: string): string {
  // The shell spells its commands with a slash.
  if (/^\s*\/[a-z]/.test(input)) return withoutSecret(input.replace("/", ":")).replace(":", "/");
  if (codeStart(input) !== undefined) return withoutInlineKeys(input);
  const [first, second, ...args] = input.trim().split(/\s+/);
  const typed = `${first} ${second}`;
  const meant = BY_NAME.get(typed) ?? BY_NAME.get(closest(typed, BY_NAME.keys()) ?? "");
  const at = meant?.parameters?.findIndex(({ secret }) => secret) ?? -1;
  if (args[at] === undefined || isSecretReference(args[at])) return input;
  return [first, second, ...args.with(at, MASK)].join(" ");
}

function takeCommand(words: Words): Command {
  const first = words.take();
  const seconds = secondWords(first);
  if (BY_NAME.has(first) && (seconds.length === 0 || words.rest === "")) return BY_NAME.get(first)!;
  if (seconds.length === 0) {
    throw new Failure("command", `Unknown command ${cite(first)}`, suggest(first, FIRST_WORDS) ?? ":help lists them");
  }
  const second = words.take();
  const command = BY_NAME.get(`${first} ${second}`);
  if (command) return command;
  const message = second ? `Unknown command ${cite(`${first} ${second}`)}` : `${first} needs a second word`;
  throw new Failure("command", message, suggest(second, seconds) ?? `Expected ${listed(seconds, "or")}`);
}

export function secondWords(first: string): string[] {
  return [...BY_NAME.keys()].filter((name) => name.startsWith(`${first} `)).map((name) => name.split(" ")[1]);
}

/** What can follow the finished words of a command line. */
export function commandCandidates(workspace: Workspace, finished: string, typed: string): readonly string[] {
  const [first, ...others] = finished.match(/\S+/g) ?? [];
  if (first === undefined) return FIRST_WORDS;
  const seconds = secondWords(first);
  if (seconds.length > 0 && others.length === 0) return seconds;
  const command = BY_NAME.get(seconds.length > 0 ? `${first} ${others.shift()}` : first);
  if (command?.flag && others.length === 0 && typed.startsWith("-")) return [command.flag];
  const earlier = others.filter((word) => word !== command?.flag);
  try {
    return command?.parameters?.[earlier.length]?.candidates?.(workspace, earlier, typed) ?? [];
  } catch (thrown) {
    // The earlier words may name an agent or a folder that is not there.
    if (thrown instanceof Failure) return [];
    throw thrown;
  }
}
