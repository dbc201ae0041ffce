/** `symbi test`. */

import { relative, resolve } from "node:path";
import { clashes } from "../../analysis/clashes.ts";
import { Failure, Failures } from "../../base/diagnostic.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { cite, printable } from "../../base/text.ts";
import { processMachine } from "../../bridge/machine.ts";
import { writeAtomically } from "../../bridge/writing.ts";
import type { TestDefinition } from "../../eval/definitions.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { agentSources } from "../../project/agent_files.ts";
import { refuseIfHeld } from "../../project/held.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, onFile, readSource } from "../../project/reading.ts";
import { sourceFiles, sourcesUnder } from "../../project/source_files.ts";
import { declarationsOf } from "../../session/declare.ts";
import { evaluate } from "../../session/evaluate.ts";
import { type Case, matches, runTest, showVerdict, summarise, type Verdict } from "../../session/testing.ts";
import { parse } from "../../syntax/parse.ts";
import { wordOf } from "../../syntax/tree.ts";
import type { Outputs } from "../terminal/output.ts";
import { junitReport } from "./junit.ts";

export async function test(
  project: Project,
  paths: readonly string[],
  { filter = "", junit }: { filter?: string; junit?: string },
  { stdout, stderr }: Outputs,
): Promise<boolean> {
  if (junit !== undefined) requireReplaceable(junit);
  const found = paths.length > 0 ? paths.flatMap(sourceFiles) : sourcesUnder(".");
  for (const file of found) if (!paths.includes(file)) refuseIfHeld(project.root, file);
  const files = new Set(found.map((path) => relative(project.root, resolve(path))));
  const cases = [...files].flatMap((file) => casesIn(file, filter, paths.length > 0));
  const agents = agentSources(project).map((source) => parse(source));
  for (const clash of clashes(agents)) stderr.writeLine(renderDiagnostic(clash, stderr.paint));

  const runtimeOptions = { project, machine: processMachine(), writeLine: stderr.writeLine };
  const verdicts: Verdict[] = [];
  for (const each of cases) {
    if (each.file !== verdicts.at(-1)?.file) stdout.writeLine(stdout.paint("bold", printable(each.file)));
    verdicts.push(await runTest(each, agents, runtimeOptions));
    stdout.writeLine(showVerdict(verdicts.at(-1)!, stdout.paint));
  }
  if (junit !== undefined) onFile("write", junit, () => writeAtomically(junit, junitReport(verdicts)));
  if (cases.length === 0) {
    const message = filter ? `No test's name has ${cite(filter)}` : "Found no test";
    throw new Failure("command", message, 'A test is a block in a .symbi file: test "name" { ... }');
  }
  stdout.writeLine(`\n${summarise(verdicts)}`);
  return verdicts.every(({ failure }) => !failure);
}

/** A broken file that seems to have tests is one failed test, whatever the filter: some may not have been read. */
function casesIn(file: string, filter: string, wasChosen: boolean): Case[] {
  const program = parse(readSource(file));
  const { items, source, diagnostics } = program;
  const titles = items.filter((item) => item.kind === "test").map(({ title }) => wordOf(title)!);
  const isForTests = wasChosen || /test/i.test(file) || /\btest\s*["']/.test(source.text);
  if (diagnostics.length > 0 && isForTests) {
    const setUp = () => {
      throw new Failures(diagnostics);
    };
    return [{ file, title: "(the file does not parse)", setUp }];
  }
  return titles.map((title, i): Case => ({
    file,
    title,
    program,
    *setUp(workspace, cx): Task<TestDefinition> {
      yield* evaluate(workspace, cx, declarationsOf(program));
      return workspace.definitions.tests.get(source.name)![i];
    },
  })).filter((each) => matches(each, filter));
}

/** It is easy to leave the report's name out, and so give that of a test. */
function requireReplaceable(path: string): void {
  if (!onFile("write", path, () => entryAt(path)?.isFile && !/^\s*(?:<|$)/.test(Deno.readTextFileSync(path)))) return;
  throw new Failure("file", `Cannot write ${cite(path)}: it exists, and is not a report`, "Give --junit another name");
}
