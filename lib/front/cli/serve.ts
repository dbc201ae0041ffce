/** `symbi serve`: a project's webhooks and its stored runs, without a prompt. */

import { readBlocks } from "../../analysis/blocks.ts";
import { clashes } from "../../analysis/clashes.ts";
import { throwIfAny } from "../../base/diagnostic.ts";
import { processMachine } from "../../bridge/machine.ts";
import { readUnasked } from "../../project/held.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, readSource } from "../../project/reading.ts";
import { sourceFiles, sourcesUnder } from "../../project/source_files.ts";
import { logLine } from "../../runtime/webhooks/log.ts";
import { requireSecrets } from "../../session/needed_secrets.ts";
import { showResult } from "../../session/result.ts";
import { Session } from "../../session/session.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import type { Output, Outputs } from "../terminal/output.ts";

export async function serve(project: Project, paths: readonly string[], { stdout, stderr }: Outputs): Promise<boolean> {
  const session = new Session({ project, machine: processMachine(), writeLine: stderr.log });
  const { stop, giveUp } = onSignals(stderr);
  const stopped = new Promise((resolve) => stop.addEventListener("abort", resolve));
  try {
    const programs = readPrograms(project, paths);
    requireSecrets(project, programs);
    await session.load(programs, { signal: stop, cooperative: true });
    const hooks = programs.flatMap(({ items, source }) => readBlocks(items, source).webhooks);
    await session.serve(hooks);
    stdout.log(
      hooks.length > 0
        ? await session.evaluate(":webhook list", showResult)
        : "No webhooks. Executing stored runs as they fall due",
    );
    await stopped;
  } finally {
    await session.close({ signal: giveUp });
  }
  return !giveUp.aborted;
}

function readPrograms({ root, config: { agentFolder } }: Project, paths: readonly string[]): Program[] {
  const files = paths.length > 0 ? paths.flatMap(sourceFiles) : entryAt(agentFolder) ? sourcesUnder(agentFolder) : [];
  const programs = files.map((file) => parse(paths.includes(file) ? readSource(file) : readUnasked(root, file)));
  const hint = "These files are loaded into one session. Rename one of the two";
  const twice = clashes(programs).map((clash) => ({ ...clash, severity: "error", hint } as const));
  throwIfAny([...programs.flatMap(({ diagnostics }) => diagnostics), ...twice]);
  return programs;
}

/** The first signal stops the listener and lets the runs under way finish. A second stops those too. */
function onSignals(stderr: Output): { stop: AbortSignal; giveUp: AbortSignal } {
  const [stop, giveUp] = [new AbortController(), new AbortController()];
  stop.signal.addEventListener("abort", () => {
    stderr.log(logLine("server", "stopping: the runs under way will finish, unless it gets another signal"));
  });
  for (const name of ["SIGTERM", "SIGINT"] as const) {
    Deno.addSignalListener(name, () => (stop.signal.aborted ? giveUp : stop).abort());
  }
  // It ends with the terminal that it logs to. Under nohup or a supervisor, it has none to lose.
  const hasTerminal = stderr.stream.isTerminal();
  Deno.addSignalListener("SIGHUP", () => hasTerminal ? stop.abort() : stderr.log(logLine("server", "ignored SIGHUP")));
  return { stop: stop.signal, giveUp: giveUp.signal };
}
