/** The files that a server is given. */

import { clashes } from "../../analysis/clashes.ts";
import { readSchedules, type Schedule } from "../../analysis/schedules.ts";
import { type Diagnostic, throwIfAny } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { readUnasked } from "../../project/held.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, readSource } from "../../project/reading.ts";
import { sourceFiles, sourcesUnder } from "../../project/source_files.ts";
import { parse, type Program } from "../../syntax/parse.ts";

/** Without paths, those of the folder of agents. */
export function servedFiles({ config: { agentFolder } }: Project, paths: readonly string[]): string[] {
  return paths.length > 0 ? paths.flatMap(sourceFiles) : entryAt(agentFolder) ? sourcesUnder(agentFolder) : [];
}

export function readPrograms(project: Project, paths: readonly string[]): Program[] {
  const programs = servedFiles(project, paths)
    .map((file) => parse(paths.includes(file) ? readSource(file) : readUnasked(project.root, file)));
  const hint = "These files are loaded into one session. Rename one of the two";
  const twice = clashes(programs).map((clash) => ({ ...clash, severity: "error", hint } as const));
  throwIfAny([...programs.flatMap(({ diagnostics }) => diagnostics), ...twice]);
  return programs;
}

/** Throws if one cannot be run. */
export function schedulesIn(programs: readonly Program[]): Schedule[] {
  const read = programs.map(({ items, source }) => readSchedules(items, source));
  const schedules = read.flatMap(({ schedules }) => schedules);
  const twice = [...Map.groupBy(schedules, ({ name }) => name).values()].flatMap((namesakes) => namesakes.slice(1))
    .map(({ name, source, node }): Diagnostic => ({
      severity: "error",
      code: "registration",
      message: `There is another schedule named ${cite(name)}`,
      location: { source, span: node.name ?? node.key },
    }));
  throwIfAny([...read.flatMap(({ diagnostics }) => diagnostics), ...twice]);
  return schedules;
}
