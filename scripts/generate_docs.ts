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
      "`x.f(y)` is another way to write `f(x, y)`, and any argument can be given by name. `:help NAME` shows an entry. " +
        "The examples that call a model suppose one that says Paris, and a permit for messages.",
      ...PAGES.flatMap((
        { title, entries },
      ) => [`## ${title}`, table(["Function", "Meaning", "Example"], entries.map(builtinRow))]),
    ),
    "commands.md": page(
      "# Commands",
      "Every command works in the terminal, on piped input, over JSON-RPC and in the library, but that `:edit`, and " +
        "`:chat` without a message, need [a terminal](terminal.md). " +
        "`<id>` is an agent's name, its UUID, or the start of its UUID.",
      table(["Command", "Meaning"], COMMANDS.map((command) => [`\`${usageOf(command)}\``, summaryOf(command)])),
    ),
  };
}

if (import.meta.main) {
  for (const [name, text] of Object.entries(generatedPages())) {
    Deno.writeTextFileSync(new URL(`../docs/${name}`, import.meta.url), text);
  }
}
