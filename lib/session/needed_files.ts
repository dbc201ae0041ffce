import { clashes } from "../analysis/clashes.ts";
import { Modules } from "../analysis/modules.ts";
import type { Diagnostic } from "../base/diagnostic.ts";
import { agentDocuments, filesNeededBy, isAgentFile } from "../project/agent_files.ts";
import { projectFiles } from "../project/imports.ts";
import type { Project } from "../project/project.ts";
import { parse, type Program } from "../syntax/parse.ts";
import { declarationsOf } from "./declare.ts";

/** The declarations of the other files of `agents/` that it, or a module from there, uses. Reports the names that clash there. */
export async function neededBy(
  program: Program,
  project: Project,
  onClash: (clash: Diagnostic) => void = () => {},
): Promise<Program[]> {
  const { source } = program;
  const isAgents = isAgentFile(project, source.name);
  if (!isAgents && !program.items.some(({ kind }) => kind === "import")) return [];
  const document = new Modules(projectFiles(project)).open(source);
  const users = [...document.linkage?.modules ?? [], document].filter(({ source }) =>
    isAgentFile(project, source.name)
  );
  if (users.length === 0) return [];
  const others = agentDocuments(project).filter((other) => other.source.text !== source.text);
  if (others.length === 0) return [];
  const programs = new Map(others.map((other) => [other, parse(other.source)]));
  for (const clash of clashes([...programs.values()], isAgents ? program : undefined)) onClash(clash);
  const tools = new Set((await import("../project/tool_index.ts")).indexTools(project).map(({ name }) => name));
  const needed = new Set(users.flatMap((user) => filesNeededBy(user, others, tools)));
  return Array.from(needed, (file) => declarationsOf(programs.get(file)!));
}
