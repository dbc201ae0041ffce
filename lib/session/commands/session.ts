import { signatureOf } from "../../analysis/bindings.ts";
import { Source } from "../../base/source.ts";
import { quote } from "../../base/text.ts";
import { showType } from "../../eval/annotations.ts";
import type { RunContext } from "../../eval/context.ts";
import { emptyDefinitions, type TypeDefinition } from "../../eval/definitions.ts";
import { isOfSession, partsOf } from "../../eval/namespaces.ts";
import { show } from "../../eval/show.ts";
import type { Table } from "../../eval/table.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { VERSION } from "../../project/version.ts";
import { parse } from "../../syntax/parse.ts";
import { PROMPT } from "../declare.ts";
import { evaluate } from "../evaluate.ts";
import { NOTHING, report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import type { Command } from "./command.ts";

/** How much of each variable `:defs` shows. */
const PREVIEW = 60;

export const SESSION_COMMANDS: readonly Command[] = [
  {
    name: "time",
    parameters: [{ name: "code", rest: true, code: true }],
    summary: "Run some code, and show how long it took",
    replayed: true,
    *run({ workspace, cx }, code): Task<Result> {
      const program = parse(new Source(PROMPT, code));
      const elapsed = cx.stopwatch();
      return { ...yield* evaluate(workspace, cx, program), milliseconds: elapsed() };
    },
  },
  {
    name: "defs",
    summary: "List the imports, agents, types, functions, behaviors, tests and variables",
    replayed: true,
    run: ({ workspace, cx }) => report(definitions(workspace, cx).join("\n") || "No definitions"),
  },
  {
    name: "clear",
    summary: "Empty the session: definitions, variables, agents and monitor",
    replayed: true,
    *run({ workspace, cx }): Task<Result> {
      yield* workspace.replace(cx, { definitions: emptyDefinitions(), metadata: new Map() }, "the session was cleared");
      workspace.monitor.clear();
      return report("Cleared the session");
    },
  },
  { name: "version", summary: "Show the version", run: () => report(`symbi ${VERSION}`) },
  {
    name: "quit",
    aliases: ["q", "exit"],
    summary: "End the session",
    replayed: true,
    *run({ workspace, cx }): Task<Result> {
      yield* workspace.end(cx);
      return NOTHING;
    },
  },
];

/** People quote a path out of habit, and terminals do when a file is dropped on them. */
export function unquoted(path: string): string {
  return path.replace(/^(["'])(.*)\1$/s, "$2");
}

function definitions({ bridge }: Workspace, cx: RunContext): string[] {
  const { agents, types, memories, functions, tests, variables, imports } = cx.definitions;
  const own = <T>(table: Table<T>) => [...table.toMap()].filter(([key]) => isOfSession(key) && !imports.get(key));
  return [
    ...imports.toMap().entries().map(showImport),
    ...agents.names().map((name) => `agent ${name}`),
    ...types.toMap().entries().map(showTypeDefinition),
    ...memories.names().map((name) => `memory ${name}`),
    ...own(functions).map(([, { node, procedure }]) => `${node.kind} ${signatureOf(procedure).text}`),
    ...[...tests.toMap().values()].flat().map(({ procedure }) => procedure.name),
    ...own(variables).flatMap(([name, { value, type }]) =>
      value === undefined
        ? []
        : `let ${name}${type ? `: ${showType(type)}` : ""} = ${
          show(bridge.maskValue(value, cx), cx, { budget: PREVIEW })
        }`
    ),
  ];
}

function showImport([local, key]: [string, string]): string {
  const { module, name } = partsOf(key);
  const names = name === "" ? local : name === local ? `{ ${name} }` : `{ ${name} as ${local} }`;
  return `import ${names}${module === undefined ? "" : ` from ${quote(module)}`}`;
}

function showTypeDefinition([name, { node, source }]: [string, TypeDefinition]): string {
  if (name !== node.name.text) return `type ${name} = ${node.name.text}`;
  if (node.kind === "enum") return `enum ${name} { ${node.cases.map((each) => source.slice(each)).join(", ")} }`;
  if (node.kind === "alias") return `type ${node.name.text} = ${showType(node.type)}`;
  const fields = node.fields.map(({ name, type }) => type ? `${name.text}: ${showType(type)}` : name.text);
  return `struct ${node.name.text} { ${fields.join(", ")} }`;
}
