/** Reads a command line against the table of commands. */

import { parseArgs } from "node:util";
import { suggest } from "../../base/suggest.ts";
import { cite, listed, withArticle } from "../../base/text.ts";
import { type Command, type Invocation, type OptionTable, UsageError } from "./command.ts";
import { COMMANDS, COMMON } from "./commands.ts";

type Values = Record<string, string | string[] | boolean | undefined>;

/** A command line taken apart, and not yet found right or wrong. */
export interface Line {
  /** As it was written: it may be empty, a group's, or no command's. */
  readonly name: string;
  readonly words: readonly string[];
  /** How many of the words came after `--`, if that is there. */
  readonly afterDashes?: number;
  readonly values: Values;
}

export function commandsIn(group: string): string[] {
  return Object.keys(COMMANDS).filter((name) => name.startsWith(`${group} `));
}

export function splitLine(args: readonly string[]): Line {
  const all = [COMMON, ...Object.values(COMMANDS).map(({ options }) => options ?? {})];
  const options = Object.fromEntries(
    all.flatMap((table: OptionTable) => Object.entries(table)).map((
      [name, { value, short }],
    ) => [name, { type: value ? "string" as const : "boolean" as const, multiple: true, ...short && { short } }]),
  );
  // Not strict, so that mistakes get our messages.
  const { values, positionals, tokens } = parseArgs({ args: [...args], options, strict: false, tokens: true });
  if (positionals[0] === "help") values.help = Boolean(positionals.shift());
  const length = commandsIn(positionals[0]).length > 0 ? 2 : 1;
  const dashes = tokens.find(({ kind }) => kind === "option-terminator")?.index;
  return {
    name: positionals.slice(0, length).join(" "),
    words: positionals.slice(length),
    afterDashes: dashes === undefined ? undefined : args.length - dashes - 1,
    values: values as Values,
  };
}

/** The name in the table that a written name stands for. */
export function commandCalled(written: string): string {
  const name = [written || "repl", `${written} list`].find((each) => Object.hasOwn(COMMANDS, each));
  if (name !== undefined) return name;
  const group = commandsIn(written.split(" ")[0]);
  const hint = /\.(?:symbi|dsl)$/i.test(written)
    ? "Run a file with: symbi run FILE"
    : group.length > 0
    ? `Use ${listed(group, "or")}`
    : suggest(written, Object.keys(COMMANDS).map((each) => each.split(" ")[0]));
  throw new UsageError(`Unknown command ${cite(written)}`, hint ?? "symbi --help lists the commands");
}

export function readArguments(
  name: string,
  { words, afterDashes, values }: Line,
): Pick<Invocation<Values>, "operands" | "rest" | "options"> {
  const command = COMMANDS[name];
  const options = Object.fromEntries(
    Object.entries(values).map(([option, given]) => [option, readOption(name, command, option, [given].flat())]),
  );
  const wanted = command.operands?.split(" ") ?? [];
  const missing = wanted.filter((word) => !word.startsWith("["))[words.length];
  if (missing) {
    const [word] = /\w+/.exec(missing)!;
    throw new UsageError(`symbi ${name} needs ${word.endsWith("S") ? word : withArticle(word)}`);
  }
  const operands = [...words];
  // In `symbi run -- FILE`, the file is the first of them.
  const rest = command.rest && afterDashes !== undefined
    ? operands.splice(Math.max(wanted.length, operands.length - afterDashes))
    : undefined;
  if (operands.length > wanted.length && !command.operands?.includes("...")) {
    const hint = command.rest && 'Put the arguments for the script after "--"';
    throw new UsageError(`Unexpected argument ${cite(operands[wanted.length])}`, hint);
  }
  return { operands, rest, options };
}

function readOption(name: string, command: Command, option: string, given: unknown[]): Values[string] {
  const table: OptionTable = { ...command.options, ...COMMON };
  const written = `${option.length === 1 ? "-" : "--"}${option}`;
  if (!Object.hasOwn(table, option)) {
    const hint = command.strayOption ?? suggest(written, Object.keys(table).map((each) => `--${each}`));
    throw new UsageError(`symbi ${name} has no option ${cite(written)}`, hint);
  }
  const { value, multiple } = table[option];
  if (given.some((each) => (typeof each === "string") !== (value !== undefined))) {
    throw new UsageError(`${written} ${value ? "needs a" : "takes no"} value`);
  }
  return (multiple ? given : given.at(-1)) as Values[string];
}
