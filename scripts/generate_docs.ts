/** Writes the pages of the manual that come from the catalog and the table of commands. A test keeps them current. */

import { PAGES } from "../lib/catalog/catalog.ts";
import type { Entry } from "../lib/catalog/entry.ts";
import { summaryOf, usageOf } from "../lib/session/commands/command.ts";
import { COMMANDS } from "../lib/session/commands/table.ts";

const NOTICE = "<!-- Written by `deno task docs`. -->";

function table(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [heading, heading.map(() => "---"), ...rows].map(line).join("\n");
}

function builtinRow({ signature, doc, aliases = [], example: [input, shows] }: Entry): string[] {
  const also = aliases.length > 0 ? ` Also ${aliases.map((alias) => `\`${alias}\``).join(", ")}.` : "";
  return [`\`${signature}\``, doc + also, `\`${input}\` gives \`${shows}\``];
}

export function generatedPages(): Record<string, string> {
  const page = (...parts: string[]) => `${[NOTICE, ...parts].join("\n\n")}\n`;
  return {
    "builtins.md": page(
      "# Builtins",
      "This page lists the functions that come with [the language](language.md). At the prompt, `:help NAME` shows the " +
        "entry for one of them.",
      "You can write `f(x, y)` as `x.f(y)`, and pass any argument by name. A `?` after a parameter means that it is " +
        'optional. The examples that call a model assume one that always answers "Paris", and a rule that permits messages.',
      ...PAGES.flatMap((
        { title, entries },
      ) => [`## ${title}`, table(["Function", "Meaning", "Example"], entries.map(builtinRow))]),
    ),
    "commands.md": page(
      "# Commands",
      "This page lists the commands that you can type in [the REPL](terminal.md). In the shell, they begin with `/` " +
        "instead of `:`. For those that you type after `symbi`, see [The command line](cli.md).",
      "Every command also works on piped input, over JSON-RPC and in the library, except that `:edit`, and `:chat` " +
        "without a message, need a terminal. `<id>` is an agent's name, its UUID, or the start of its UUID.",
      table(["Command", "Meaning"], COMMANDS.map((command) => [`\`${usageOf(command)}\``, summaryOf(command)])),
    ),
  };
}

if (import.meta.main) {
  for (const [name, text] of Object.entries(generatedPages())) {
    Deno.writeTextFileSync(new URL(`../docs/reference/${name}`, import.meta.url), text);
  }
}
