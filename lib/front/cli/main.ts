/** The `symbi` command line. */

import { Failure } from "../../base/diagnostic.ts";
import { renderDiagnostic, renderFailure } from "../../base/render.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { openProject, type Project, type Switches } from "../../project/project.ts";
import { VERSION } from "../../project/version.ts";
import { Output, type Outputs } from "../terminal/output.ts";
import { commandCalled, commandsIn, type Line, readArguments, splitLine } from "./arguments.ts";
import { type Exit, UsageError } from "./command.ts";
import { COMMANDS } from "./commands.ts";

/** Gives the exit status: 0 for success, 1 for a failure, 2 for a wrong command line, 3 for a run that waits. */
export async function main(args: readonly string[]): Promise<number> {
  const outputs = { stdout: new Output(Deno.stdout), stderr: new Output(Deno.stderr) };
  const line = splitLine(args);
  try {
    const exit = await dispatch(line, outputs);
    return typeof exit === "number" ? exit : exit === false ? 1 : 0;
  } catch (thrown) {
    const misused = thrown instanceof UsageError;
    const failure = misused && thrown.hint === undefined
      ? new Failure(thrown.code, thrown.message, `symbi ${line.name} --help shows the usage`.replace("  ", " "))
      : asFailure(thrown);
    outputs.stderr.writeLine(renderFailure(failure, outputs.stderr.paint));
    const [kin = line.name] = commandsIn(line.name.split(" ")[0]);
    return misused ? COMMANDS[kin]?.misuse ?? 2 : 1;
  }
}

async function dispatch(line: Line, outputs: Outputs): Promise<Exit> {
  const { stdout, stderr } = outputs;
  if (line.values.help) return stdout.writeLine((await import("./help.ts")).helpFor(line.name));
  if (line.values.version) return stdout.writeLine(`symbi ${VERSION}`);
  const name = commandCalled(line.name);
  const given = readArguments(name, line);
  async function open(switches?: Switches, quietly?: "quietly"): Promise<Project> {
    const project = await openProject(".", given.options.config as string | undefined, {
      allowUnenforced: given.options["allow-unenforced"] === true,
      withoutWebhooks: true,
      foreground: true,
      ...switches,
    });
    for (const warning of quietly ? [] : project.warnings) stderr.writeLine(renderDiagnostic(warning, stderr.paint));
    return project;
  }
  return await COMMANDS[name].run({ ...given, outputs, open });
}
