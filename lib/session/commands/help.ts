import { signatureOf } from "../../analysis/bindings.ts";
import { Failure } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { BUILTINS, PAGES } from "../../catalog/catalog.ts";
import type { Entry, Page } from "../../catalog/entry.ts";
import { prose, report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import { type Command, summaryOf, usageOf } from "./command.ts";

/** Tests run every line. */
export const TOUR: readonly (readonly [subject: string, code: string])[] = [
  ["Values", 'let row = {name: "a", tags: [1, 2.5], wait: 30s, max: 100MB, note: null}'],
  ["Text", "`${row.name} has ${len(row.tags)} tags, and the first is ${row.tags[:1]}`"],
  ["Taking apart", "let {name, tags: [first, ...others]} = {...row, name: row.note?.name}"],
  ["Functions", "function area(w: number, h = 1) -> number { return w * h }"],
  ["Lambdas", "[1, 2, 3].filter(x => x > 1).map(x => area(x, h: 2))"],
  ["Loops", "for i in range(3) { if i == 1 { continue } else { print(i) } }"],
  ["Matching", 'match row.note ?? 0 { 0 => "none", n if n > 9 => "many", _ => "some" }'],
  ["Errors", 'try { throw "no rows" } catch (e) { e.message } finally { print("done") }'],
  ["Types", "struct Point { x: number, y: number }; enum Level { low, high }"],
  ["Agents", 'agent Reader { security { capabilities: ["data_read"] } }'],
  ["Behaviors", "behavior Add { input { a: number, b: number } steps { return a + b } }"],
];

const TOPICS = ["language", ...PAGES.map(({ topic }) => topic)];

/** `table` gives every command, this one among them. */
export function helpCommand(table: () => readonly Command[]): Command {
  const subjects = () => [...TOPICS, ...table().map(({ name }) => name.split(" ")[0]), ...BUILTINS.keys()];
  return {
    name: "help",
    aliases: ["h"],
    parameters: [{ name: "topic", optional: true, rest: true, candidates: subjects }],
    summary: "List the commands, or explain one, a function or a topic",
    run({ workspace }, topic): Result {
      if (topic === "") {
        const more =
          `Anything else is code. _ is the last value, and name? explains a name. :help also has these topics:\n  ${
            TOPICS.join(", ")
          }`;
        return prose("Commands:", commandRows(table()), "", more);
      }
      const sections = explain(topic.replace(/^:|\(\)$/g, ""), table(), workspace);
      if (sections.length > 0) return (topic === "language" ? report : prose)(sections.join("\n\n"));
      const hint = suggest(topic, subjects()) ?? `The topics are ${TOPICS.join(", ")}`;
      throw new Failure("command", `There is no help on ${cite(topic)}`, hint);
    },
  };
}

/** A word may mean several things: `values` is a topic and a builtin. */
function explain(topic: string, table: readonly Command[], workspace: Workspace): string[] {
  const commands = table.filter(({ name, aliases = [] }) =>
    [name, ...aliases].some((each) => each === topic || each.startsWith(`${topic} `))
  );
  const declared = workspace.runtime.linker().declaredFunction(topic);
  const builtin = BUILTINS.get(topic);
  const page = PAGES.find((page) => page.topic === topic);
  return [
    topic === "language" && alignColumns(TOUR).join("\n"),
    commands.length > 0 && commandRows(commands),
    declared && `${declared.node.kind} ${signatureOf(declared.procedure).text}`,
    builtin && explainBuiltin(builtin.entry),
    page && explainPage(page),
  ].filter((section) => typeof section === "string");
}

/** One long usage would push every summary to the right, so its summary goes on the next line. */
function commandRows(commands: readonly Command[]): string {
  const width = 22;
  return commands.map((command) => {
    const usage = usageOf(command);
    return `  ${usage.length > width ? `${usage}\n  ${" ".repeat(width)}` : usage.padEnd(width)}  ${
      summaryOf(command)
    }`;
  }).join("\n");
}

function explainBuiltin({ signature, doc, aliases, example: [input, shows] }: Entry): string {
  return [signature, doc, ...aliases ? [`Also called ${aliases.join(", ")}.`] : [], `> ${input}`, shows].join("\n  ");
}

function explainPage({ title, entries }: Page): string {
  return [`${title}:`, ...entries.map(({ signature }) => signature)].join("\n  ");
}
