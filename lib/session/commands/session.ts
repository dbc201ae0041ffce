import { join, relative } from "node:path";
import { signatureOf } from "../../analysis/bindings.ts";
import { clashes } from "../../analysis/clashes.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { cite, counted, quote } from "../../base/text.ts";
import { Boundary } from "../../bridge/boundary.ts";
import { showType } from "../../eval/annotations.ts";
import type { RunContext } from "../../eval/context.ts";
import { emptyDefinitions, type TypeDefinition } from "../../eval/definitions.ts";
import { isOfSession, partsOf } from "../../eval/namespaces.ts";
import { show } from "../../eval/show.ts";
import type { Table } from "../../eval/table.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { refuseIfHeld } from "../../project/held.ts";
import { entryAt, onFile, readSource } from "../../project/reading.ts";
import { sourcesUnder } from "../../project/source_files.ts";
import { VERSION } from "../../project/version.ts";
import { parse } from "../../syntax/parse.ts";
import { evaluate, evaluateFiles } from "../evaluate.ts";
import { NOTHING, report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import type { Call, Command } from "./command.ts";

/** How much of each variable `:defs` shows. */
const PREVIEW = 60;

export const SESSION_COMMANDS: readonly Command[] = [
  {
    name: "load",
    parameters: [{
      name: "file",
      rest: true,
      candidates: (workspace, _earlier, typed) => sourceFiles(workspace, typed),
    }],
    summary: "Run a file of the project as one input, or each file of a folder",
    replayed: true,
    run: (call, written) => load(call, unquoted(written)),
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

function* load({ workspace, cx }: Call, name: string): Task<Result> {
  const boundary = new Boundary(workspace.bridge.project);
  const real = boundary.admit(name, "read");
  const read = (file: string) => parse(readSource(boundary.admit(file, "read"), file));
  if (!onFile("read", name, () => entryAt(real)?.isDirectory)) return yield* evaluate(workspace, cx, read(name));
  const found = sourcesUnder(real);
  for (const path of found) refuseIfHeld(boundary.root, path);
  const files = found.map((path) => read(join(name, relative(real, path))));
  for (const clash of clashes(files)) workspace.runtime.print(renderDiagnostic(clash));
  yield* evaluateFiles(workspace, cx, files);
  return report(`Loaded ${counted(files.length, "file")} from ${cite(name)}`);
}

/** People quote a path out of habit, and terminals do when a file is dropped on them. */
export function unquoted(path: string): string {
  return path.replace(/^(["'])(.*)\1$/s, "$2");
}

function sourceFiles({ bridge }: Workspace, typed: string): string[] {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  const path = new Boundary(bridge.project).admit(folder || ".", "read");
  return onFile("read", folder, () => [...Deno.readDirSync(path)])
    .filter(({ name, isDirectory }) => !/^\.|\p{Cc}/u.test(name) && (isDirectory || /\.(?:symbi|dsl)$/i.test(name)))
    .map(({ name, isDirectory }) => `${folder}${name}${isDirectory ? "/" : ""}`);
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
