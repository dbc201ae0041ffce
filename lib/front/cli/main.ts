/** The `symbi` command line. Each subcommand is loaded when it is chosen, to keep start-up short. */

import { renderDiagnostic, renderFailure } from "../../base/render.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { openProject, type Project } from "../../project/project.ts";
import { VERSION } from "../../project/version.ts";
import { Output, type Outputs } from "../terminal/output.ts";
import { HELP, readArguments, UsageError } from "./arguments.ts";

/** Gives the exit status: 0 for success, 1 for a failure, 2 for a wrong command line, 3 for a run that waits. */
export async function main(args: readonly string[]): Promise<number> {
  const outputs = { stdout: new Output(Deno.stdout), stderr: new Output(Deno.stderr) };
  try {
    return await dispatch(args, outputs);
  } catch (thrown) {
    outputs.stderr.writeLine(renderFailure(asFailure(thrown), outputs.stderr.paint));
    // To a script that audits, 2 would say that the journals are authentic.
    return thrown instanceof UsageError && !args.includes("audit") ? 2 : 1;
  }
}

async function dispatch(args: readonly string[], outputs: Outputs): Promise<number> {
  const { stdout, stderr } = outputs;
  const given = readArguments(args);
  const { command, operands, options } = given;
  if (options.help || options.version) {
    stdout.writeLine(options.help ? HELP : `symbi ${VERSION}`);
    return 0;
  }
  if (command === "trust") {
    // The project is not opened, since its configuration may be what is held.
    const { describeHeld, trust } = await import("../../bridge/confinement/watch.ts");
    stdout.writeLine(describeHeld(trust(Deno.realPathSync("."), operands)));
    return 0;
  }
  const project: Project = await openProject(".", options.config, {
    allowUnenforced: options["allow-unenforced"],
    withoutWebhooks: command !== "repl",
    foreground: command !== "serve",
    serving: command === "serve",
    running: command === "run" || options.under === "run",
  });
  for (const warning of project.warnings) stderr.writeLine(renderDiagnostic(warning, stderr.paint));
  switch (command) {
    case "repl":
      return await (await import("./repl.ts")).repl(project, options.stdio === true, outputs) ? 0 : 1;
    case "run":
      return await (await import("./run.ts")).run(project, given, outputs);
    case "runs resume":
      return await (await import("./runs.ts")).resume(project, operands[0], options, outputs);
    case "serve":
      return await (await import("./serve.ts")).serve(project, operands, outputs) ? 0 : 1;
    case "test":
      return await (await import("./test.ts")).test(project, operands, options, outputs) ? 0 : 1;
    case "replay":
      return await (await import("./replay.ts")).replayFile(project, operands[0], outputs) ? 0 : 1;
    case "check":
      return await (await import("./check.ts")).checkPaths(project, operands, options, outputs) ? 0 : 1;
    case "fmt":
      return await (await import("./fmt.ts")).fmt(operands, options.check === true, outputs) ? 0 : 1;
    case "init":
      (await import("./init.ts")).init(project, stdout);
      return 0;
    case "policy explain":
      return await (await import("./explain.ts")).explain(project, options, outputs) ? 0 : 1;
    case "policy matrix":
      return await (await import("./policy.ts")).matrix(project, options, outputs) ? 0 : 1;
    case "policy schema":
      (await import("./policy.ts")).schema(project, stdout);
      return 0;
    case "mcp add":
      await (await import("./mcp.ts")).mcpAdd(project, operands, options, outputs);
      return 0;
    case "mcp sync":
      return await (await import("./mcp.ts")).mcpSync(project, operands, outputs) ? 0 : 1;
    case "audit list":
      return (await import("./audit.ts")).auditList(project, options, stdout);
    case "audit verify":
      return (await import("./audit.ts")).auditVerify(project, options, stdout);
    case "audit inspect":
      return (await import("./audit.ts")).auditInspect(project, operands[0], options, stdout);
    default:
      await (await import("./store.ts")).onStore(project, given, stdout);
      return 0;
  }
}
