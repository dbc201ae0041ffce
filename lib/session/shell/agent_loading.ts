/** The files of `agents/`, kept loaded as they are on the disk. One that fails leaves the others usable. */

import { relative, resolve } from "node:path";
import { clashes } from "../../analysis/clashes.ts";
import type { Failure } from "../../base/diagnostic.ts";
import type { Source } from "../../base/source.ts";
import type { RunContext } from "../../eval/context.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { readUnasked } from "../../project/held.ts";
import type { Project } from "../../project/project.ts";
import { entryAt } from "../../project/reading.ts";
import { sourcesUnder } from "../../project/source_files.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import { declarationsOf } from "../declare.ts";
import { evaluateFiles } from "../evaluate.ts";
import type { Workspace } from "../workspace.ts";

interface LoadedFiles {
  /** By name, the text that each file had when it was last tried, or why it could not be read. */
  tried: ReadonlyMap<string, string>;
  /** Those that the session then had. It loses them if it is cleared or restored. */
  loaded: readonly string[];
  /** Why each agent is missing that a file declares. */
  readonly refused: Map<string, Failure>;
}

function noLoadedFiles(): LoadedFiles {
  return { tried: new Map(), loaded: [], refused: new Map() };
}

/** Throws what kept an agent from loading, if something did. */
export function refuseIfUnloaded({ bridge, definitions }: Workspace, agent: string): void {
  const failure = bridge.kept(noLoadedFiles).refused.get(agent);
  if (failure && !definitions.agents.get(agent)) throw failure;
}

/** Does nothing unless a file has changed. Only declarations are taken, so no script runs. */
export function* loadAgents(workspace: Workspace, cx: RunContext): Task<void> {
  const files = workspace.bridge.kept(noLoadedFiles);
  const { sources, unread } = readAll(workspace.bridge.project);
  const [before, tried] = [
    files.tried,
    new Map([...sources.map(({ name, text }) => [name, text] as const), ...unread]),
  ];
  const isAsBefore = (name: string) => tried.get(name) === before.get(name);
  if (
    [...tried.keys(), ...before.keys()].every(isAsBefore) && files.loaded.every((name) => workspace.files.has(name))
  ) {
    return;
  }
  for (const [name, reason] of unread) if (!isAsBefore(name)) cx.warn(reason);
  const programs = sources.map((source) => declarationsOf(parse(source)));
  for (const { message, location } of clashes(programs)) if (!isAsBefore(location.source.name)) cx.warn(message);

  // An agent that its file no longer has, or has with an error, must not go on as it was.
  const forget = (isGone: (file: string, agent: string) => boolean) => {
    for (const { source, handle } of workspace.definitions.agents.toMap().values()) {
      if (isGone(source.name, handle.name)) workspace.forgetAgent(handle);
    }
  };
  const declared = new Map(programs.map((program) => [program.source.name, agentsIn(program)]));
  forget((file, agent) => before.has(file) && !declared.get(file)?.includes(agent));
  files.refused.clear();
  function onFailure(program: Program, failure: Failure): void {
    const { name } = program.source;
    forget((file) => file === name);
    for (const agent of agentsIn(program)) files.refused.set(agent, failure);
    if (!isAsBefore(name)) cx.warn(`${name} is not loaded. "symbi check ${name}" says why`);
  }
  yield* evaluateFiles(workspace, cx, programs, { onFailure });
  [files.tried, files.loaded] = [tried, [...tried.keys()].filter((name) => workspace.files.has(name))];
}

function agentsIn({ items }: Program): string[] {
  return items.flatMap((item) => item.kind === "agent" ? item.name.text : []);
}

function readAll({ root, config }: Project): { sources: Source[]; unread: Map<string, string> } {
  const folder = resolve(root, config.agentFolder);
  const [sources, unread] = [[] as Source[], new Map<string, string>()];
  for (const name of entryAt(folder) ? sourcesUnder(folder, true).map((path) => relative(root, path)) : []) {
    try {
      sources.push(readUnasked(root, name));
    } catch (thrown) {
      unread.set(name, asFailure(thrown).message);
    }
  }
  return { sources, unread };
}
