import { join } from "node:path";
import process from "node:process";
import { canonicalMembers } from "../../analysis/agents.ts";
import { Document } from "../../analysis/document.ts";
import { Failure } from "../../base/diagnostic.ts";
import type { Source } from "../../base/source.ts";
import { cite, counted, listed, printableJson } from "../../base/text.ts";
import { processMachine } from "../../bridge/machine.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { writeJson } from "../../eval/json_write.ts";
import { ScriptMap } from "../../eval/map.ts";
import type { Value } from "../../eval/values.ts";
import { agentDocuments, filesNeededBy, isAgentFile } from "../../project/agent_files.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, onFile, readSource } from "../../project/reading.ts";
import type { Inputs } from "../../runtime/agents.ts";
import { type Presenter, Session } from "../../session/session.ts";
import { isWord } from "../../syntax/lexer.ts";
import { parse } from "../../syntax/parse.ts";
import { isDeclaration } from "../../syntax/tree.ts";
import { attend, type ReadAnswer } from "../terminal/interaction.ts";
import type { Outputs } from "../terminal/output.ts";
import { StatusLine } from "../terminal/status.ts";
import type { Options } from "./arguments.ts";

const asJson: Presenter<string | undefined> = ({ kind, value }, cx) =>
  kind === "value" && value !== null ? printableJson(writeJson(value, cx)) : undefined;

/** The terminal does the editing here, and Ctrl-C ends the process. */
const readLine: ReadAnswer = async (signal) => {
  const { createInterface } = await import("node:readline/promises");
  const lines = createInterface({ input: process.stdin, terminal: false });
  const ended = new Promise<undefined>((resolve) => lines.once("close", () => resolve(undefined)));
  return await Promise.race([lines.question("", { signal }).catch(() => undefined), ended]).finally(() =>
    lines.close()
  );
};

export async function run(
  project: Project,
  operand: string,
  options: Options,
  { stdout, stderr }: Outputs,
): Promise<void> {
  const source = readSource(locate(project, operand));
  const agent = options.agent ?? agentToCall(source, operand, options.input !== undefined);
  const input = options.input === undefined
    ? undefined
    : (await import("../../eval/json_read.ts")).readJson(options.input);
  const status = new StatusLine(stderr);
  const attended = {
    user: attend(status, Deno.stdin.isTerminal() && stderr.stream.isTerminal() ? readLine : undefined),
  };
  const session = new Session({ project, machine: processMachine(), writeLine: status.writeLine });
  try {
    for (const needed of await neededBy(source, project)) await session.declare(needed, attended);
    const last = await session.evaluate(source, agent === undefined ? asJson : () => undefined, attended);
    const json = agent === undefined
      ? last
      : await session.callAgent(agent, (agent) => byName(agent, input), asJson, attended) ?? "null";
    if (json !== undefined) stdout.writeLine(json);
  } finally {
    await session.close(attended);
  }
}

/** A file, or else the name of one in the folder of agents. */
function locate({ config }: Project, operand: string): string {
  const named = isWord(operand.replaceAll("-", "_"))
    ? ["symbi", "dsl"].map((extension) => join(config.agentFolder, `${operand}.${extension}`))
    : [];
  return [operand, ...named].find((path) => onFile("read", path, () => entryAt(path)?.isDirectory === false)) ??
    operand;
}

async function neededBy(source: Source, project: Project): Promise<Source[]> {
  if (!isAgentFile(project, source.name)) return [];
  const others = agentDocuments(project).filter((other) => other.source.text !== source.text);
  if (others.length === 0) return [];
  const tools = new Set((await import("../../project/tool_index.ts")).indexTools(project).map(({ name }) => name));
  return filesNeededBy(new Document(source), others, tools).map(({ source }) => source);
}

/** A file with statements of its own is a script, unless it is given input. */
function agentToCall(source: Source, operand: string, hasInput: boolean): string | undefined {
  const { items, status } = parse(source);
  if (status !== "complete" || (!hasInput && items.some((item) => !isDeclaration(item) && item.kind !== "let"))) {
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

/** Input that does not name an agent's only parameter is meant as its value. */
function byName({ node: { parameters }, hasBody }: AgentDefinition, input: Value | undefined): Inputs {
  if (input === undefined) return { args: [] };
  if (!(input instanceof ScriptMap)) return { args: [input] };
  const isValue = parameters.length === 1 ? !input.has(parameters[0].name.text) : parameters.length === 0 && !hasBody;
  return isValue ? { args: [input] } : { args: input.values(), names: input.keys() };
}
