import { basename, extname, join } from "node:path";
import { canonicalMembers } from "../../analysis/agents.ts";
import { ARGS } from "../../analysis/bindings.ts";
import { Document } from "../../analysis/document.ts";
import { resolve } from "../../analysis/resolve.ts";
import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import type { Source } from "../../base/source.ts";
import { cite, counted, listed } from "../../base/text.ts";
import { StoreOnDemand } from "../../bridge/store/opening.ts";
import { readUnasked } from "../../project/held.ts";
import { hasMcpServers, type Project } from "../../project/project.ts";
import { entryAt, onFile, readSource } from "../../project/reading.ts";
import { inputAsJson } from "../../runtime/given_text.ts";
import { neededBy } from "../../session/needed_files.ts";
import type { Files, FileWork } from "../../session/stored/work.ts";
import { isWord } from "../../syntax/lexer.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import { isDeclaration, isLet, type Parameter } from "../../syntax/tree.ts";
import type { Outputs, Printers } from "../terminal/output.ts";
import { follow } from "./follow.ts";
import { labelsOfInput, readInput } from "./input.ts";

interface Options {
  readonly agent?: string;
  readonly input?: string;
  readonly "as-prompt"?: boolean;
  /** The script's own arguments. */
  readonly rest?: string[];
}

/** Gives the exit status. */
export async function run(
  project: Project,
  operand: string,
  options: Options,
  outputs: Outputs,
): Promise<number> {
  const { files, work } = await planRun(project, operand, options, outputs.stderr);
  return await follow(project, outputs, (session, options) => session.runFiles(files, work, options));
}

/** Reads the files and the input, and settles what is to be called. Nothing runs. */
export async function planRun(
  project: Project,
  operand: string,
  options: Options,
  stderr: Printers["stderr"],
): Promise<{ files: Files; work: FileWork }> {
  const file = locate(project, operand);
  const main = parse(readLocated(project, operand, file));
  throwIfAny(main.diagnostics);
  const { "as-prompt": asPrompt } = options;
  const agent = options.agent ?? agentToCall(main, operand, asPrompt || options.input !== undefined);
  const input = options.input === undefined
    ? undefined
    : inputAsJson(await readInput(options.input), parametersOf(main, agent));
  const labels = await labelsOfInput(project, options.input);
  const files = await filesFor(main, project, stderr);
  const args = options.rest ?? (readsArgs(main) ? [] : undefined);
  // In a database, a run is held by heartbeats, which a busy script must leave time for.
  const cooperative = hasMcpServers(project) || hasDatabase(project);
  return { files, work: { kind: "run", agent, input, labels, asPrompt, args, cooperative } };
}

export async function filesFor(
  main: Program,
  project: Project,
  { writeLine, paint }: Printers["stderr"],
): Promise<Files> {
  return { main, needed: await neededBy(main, project, (clash) => writeLine(renderDiagnostic(clash, paint))) };
}

function hasDatabase(project: Project): boolean {
  try {
    return new StoreOnDemand(project).isShared;
  } catch {
    // Whatever needs the store reports a damaged `.env`, and a plain script does not.
    return false;
  }
}

function parametersOf({ items }: Program, name: string | undefined): readonly Parameter[] {
  const callees = items.filter((item) => item.kind === "agent" || item.kind === "function" || item.kind === "behavior");
  return callees.findLast((callee) => callee.name.text === name)?.parameters ?? [];
}

/** A file that has its own use for the name keeps it. */
function readsArgs(program: Program): boolean {
  return program.source.text.includes(ARGS) && !new Document(program.source).own.functions.has(ARGS) &&
    resolve(program).free.some(({ name, role }) => name.text === ARGS && role !== "callee" && role !== "method");
}

/** A file, or else the name of one in the folder of agents. */
export function locate({ config }: Project, operand: string): string {
  const named = isWord(operand.replaceAll("-", "_"))
    ? ["symbi", "dsl"].map((extension) => join(config.agentFolder, `${operand}.${extension}`))
    : [];
  return [operand, ...named].find((path) => onFile("read", path, () => entryAt(path)?.isDirectory === false)) ??
    operand;
}

/** One that symbi has found by its name may be held. */
export function readLocated({ root }: Project, operand: string, file: string): Source {
  return file === operand ? readSource(file) : readUnasked(root, file);
}

/** A file with statements of its own is a script, unless it is given input or is to be a prompt. */
export function agentToCall({ source, items }: Program, operand: string, hasInput: boolean): string | undefined {
  if (!hasInput && items.some((item) => !isDeclaration(item) && !isLet(item))) {
    return undefined;
  }
  const names = items.filter((item) => item.kind === "agent")
    .filter((agent) => hasInput || agent.parameters.length + canonicalMembers(agent).length > 0).map(({ name }) =>
      name.text
    );
  const namesake = [operand, basename(operand, extname(operand)).replaceAll("-", "_")].find((name) =>
    names.includes(name)
  );
  if (namesake) return namesake;
  if (names.length === 1 || (names.length === 0 && !hasInput)) return names[0];
  throw new Failure(
    "command",
    `${cite(source.name)} has ${counted(names.length, "agent")}`,
    names.length > 1 ? `Choose ${listed(names, "or")} with --agent` : undefined,
  );
}
