/** `--help`, written from the table of commands. */

import { wrapAfter } from "../../base/prose.ts";
import { commandCalled, commandsIn } from "./arguments.ts";
import type { OptionTable } from "./command.ts";
import { COMMANDS, COMMON } from "./commands.ts";

const WIDTH = 80;

/** For a command, for a group of them or, with no name, for all. */
export function helpFor(written: string): string {
  if (written === "") {
    return [
      "symbi: write, try and debug agents in the Symbiont language",
      "Usage: symbi [COMMAND] [OPTIONS]",
      commandList(Object.keys(COMMANDS)),
      optionList(COMMON),
      "symbi COMMAND --help shows a command's own options. The working directory is the\n" +
      "project root: no script can reach a file outside it.",
    ].join("\n\n");
  }
  const group = commandsIn(written);
  if (group.length > 0) {
    const closing = `symbi ${written} COMMAND --help shows a command's own options.`;
    return [`Usage: symbi ${written} COMMAND [OPTIONS]`, commandList(group), closing].join("\n\n");
  }
  const name = commandCalled(written);
  const { summary, more, rest, options } = COMMANDS[name];
  return [
    `Usage: symbi ${usageOf(name)} [OPTIONS]${rest ? ` [-- ${rest}]` : ""}`,
    wrapAfter("", [`${summary}.`, more ?? ""].join(" "), WIDTH),
    optionList({ ...options, ...COMMON }),
  ].join("\n\n");
}

function usageOf(name: string): string {
  return `${name} ${COMMANDS[name].operands ?? ""}`.trimEnd();
}

function commandList(names: readonly string[]): string {
  return section("Commands", names.map((name) => [usageOf(name), COMMANDS[name].summary]));
}

function optionList(options: OptionTable): string {
  const rows = Object.entries(options).map(([name, { short, value, multiple, help }]) => [
    `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`,
    multiple ? `${help}. May be repeated` : help,
  ]);
  return section("Options", rows);
}

function section(title: string, rows: readonly (readonly string[])[]): string {
  const indent = Math.max(...rows.map(([head]) => head.length)) + 4;
  const lines = rows.map(([head, text]) => wrapAfter(`  ${head}`.padEnd(indent), text, WIDTH));
  return [`${title}:`, ...lines].join("\n");
}
