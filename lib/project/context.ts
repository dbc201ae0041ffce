import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Context } from "../analysis/checks/context.ts";
import type { Document } from "../analysis/document.ts";
import { agentDocuments, isAgentFile } from "./agent_files.ts";
import { manifestShape } from "./policy/arguments.ts";
import { type Callable, declaredIn, projectCode } from "./policy/declared.ts";
import { type Project, waiversOf } from "./project.ts";
import type { ToolSummary } from "./tool_index.ts";

/** What the checks know of a project. */
export function contextOf(project: Project, tools: readonly ToolSummary[]): Context {
  let agents: Document[] | undefined;
  let callables: readonly Callable[] | undefined;
  return {
    allowedCapabilities: project.config.allowedCapabilities,
    ...waiversOf(project),
    tools: new Set(tools.map(({ name }) => name)),
    toolSchemas: new Map(tools.map((tool) => [tool.name, tool])),
    toolArguments: new Map(tools.map((tool) => [tool.name, scalarTypesOf(tool)])),
    callables: () => callables ??= declaredIn(projectCode(project)).callables,
    lendersTo({ hasTests, source: { name } }): Document[] {
      const path = name.startsWith("file:") ? fileURLToPath(name) : name;
      const others = hasTests || isAgentFile(project, path) ? agents ??= agentDocuments(project) : [];
      return others.filter(({ source }) => resolve(project.root, source.name) !== resolve(project.root, path));
    },
  };
}

const SCALARS: Readonly<Record<string, string>> = {
  Long: "number",
  decimal: "number",
  Bool: "boolean",
  String: "string",
  ipaddr: "string",
};

function scalarTypesOf({ args }: ToolSummary): Map<string, string> {
  return new Map(Array.from(manifestShape(args).fields, ([name, { type }]) => [name, SCALARS[type] ?? ""]));
}
