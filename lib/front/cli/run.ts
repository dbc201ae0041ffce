import { join } from "node:path";
import { canonicalMembers } from "../../analysis/agents.ts";
import { clashes } from "../../analysis/clashes.ts";
import { Document } from "../../analysis/document.ts";
import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { cite, counted, listed } from "../../base/text.ts";
import { agentDocuments, filesNeededBy, isAgentFile } from "../../project/agent_files.ts";
import { readUnasked } from "../../project/held.ts";
import { hasMcpServers, type Project } from "../../project/project.ts";
import { entryAt, onFile, readSource } from "../../project/reading.ts";
import { declarationsOf } from "../../session/declare.ts";
import { isWord } from "../../syntax/lexer.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import { isDeclaration } from "../../syntax/tree.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import type { Options } from "./arguments.ts";
import { follow } from "./follow.ts";

/** Gives the exit status. */
export async function run(project: Project, operand: string, options: Options, outputs: Outputs): Promise<number> {
  const file = locate(project, operand);
  const main = parse(file === operand ? readSource(file) : readUnasked(project.root, file));
  throwIfAny(main.diagnostics);
  const { input } = options;
  const agent = options.agent ?? agentToCall(main, operand, input !== undefined);
  const files = { main, needed: await neededBy(main, project, outputs.stderr) };
  const work = { kind: "run", agent, input, cooperative: hasMcpServers(project) } as const;
  return await follow(
    project,
    outputs,
    (session, attendance) => session.runFiles(files, work, attendance),
  );
}

/** A file, or else the name of one in the folder of agents. */
function locate({ config }: Project, operand: string): string {
  const named = isWord(operand.replaceAll("-", "_"))
    ? ["symbi", "dsl"].map((extension) => join(config.agentFolder, `${operand}.${extension}`))
    : [];
  return [operand, ...named].find((path) => onFile("read", path, () => entryAt(path)?.isDirectory === false)) ??
    operand;
}

/** The declarations of the other files of `agents/` that it uses. Reports the names that clash there. */
async function neededBy(program: Program, project: Project, stderr: Output): Promise<Program[]> {
  const { source } = program;
  if (!isAgentFile(project, source.name)) return [];
  const others = agentDocuments(project).filter((other) => other.source.text !== source.text);
  if (others.length === 0) return [];
  const programs = new Map(others.map((other) => [other, parse(other.source)]));
  for (const clash of clashes([...programs.values()], program)) stderr.writeLine(renderDiagnostic(clash, stderr.paint));
  const tools = new Set((await import("../../project/tool_index.ts")).indexTools(project).map(({ name }) => name));
  return filesNeededBy(new Document(source), others, tools).map((file) => declarationsOf(programs.get(file)!));
}

/** A file with statements of its own is a script, unless it is given input. */
function agentToCall({ source, items }: Program, operand: string, hasInput: boolean): string | undefined {
  if (!hasInput && items.some((item) => !isDeclaration(item) && item.kind !== "let")) {
    return undefined;
  }
  const names = items.filter((item) => item.kind === "agent")
    .filter((agent) => hasInput || agent.parameters.length + canonicalMembers(agent).length > 0).map(({ name }) =>
      name.text
    );
  if (names.includes(operand)) return operand;
  if (names.length === 1 || (names.length === 0 && !hasInput)) return names[0];
  throw new Failure(
    "command",
    `${cite(source.name)} has ${counted(names.length, "agent")}`,
    names.length > 1 ? `Choose ${listed(names, "or")} with --agent` : undefined,
  );
}
