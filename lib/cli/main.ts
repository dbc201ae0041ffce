/** The `symbi` command line. Each subcommand is loaded when it is chosen, to keep start-up short. */

import { asFailure } from "../eval/failures.ts";
import { openProject, type Project } from "../project/project.ts";
import { VERSION } from "../session/version.ts";
import { renderDiagnostic, renderFailure } from "../syntax/render.ts";
import { Output, type Outputs } from "../terminal/output.ts";
import { HELP, readArguments, UsageError } from "./arguments.ts";

/** Gives the exit status: 0 for success, 1 for a failure, 2 for a wrong command line. */
export async function main(args: readonly string[]): Promise<number> {
  const outputs = { stdout: new Output(Deno.stdout), stderr: new Output(Deno.stderr) };
  try {
    return await dispatch(args, outputs) ? 0 : 1;
  } catch (thrown) {
    outputs.stderr.writeLine(renderFailure(asFailure(thrown), outputs.stderr.paint));
    return thrown instanceof UsageError ? 2 : 1;
  }
}

async function dispatch(args: readonly string[], outputs: Outputs): Promise<boolean> {
  const { stdout, stderr } = outputs;
  const { command, operands, options } = readArguments(args);
  if (options.help || options.version) {
    stdout.writeLine(options.help ? HELP : `symbi ${VERSION}`);
    return true;
  }
  const project: Project = await openProject(".", options.config);
  for (const warning of project.warnings) stderr.writeLine(renderDiagnostic(warning, stderr.paint));
  switch (command) {
    case "repl":
      return (await import("./repl.ts")).repl(project, options.stdio === true, outputs);
    case "run":
      return (await import("./run.ts")).run(project, operands[0], outputs);
    case "check":
      return (await import("./check.ts")).checkPaths(project, operands, options.json === true, outputs);
  }
}
