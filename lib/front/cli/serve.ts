/** `symbi serve`: a project's webhooks, without a prompt. */

import { readBlocks } from "../../analysis/blocks.ts";
import { clashes } from "../../analysis/clashes.ts";
import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { processMachine } from "../../bridge/machine.ts";
import { readUnasked } from "../../project/held.ts";
import type { Project } from "../../project/project.ts";
import { readSource } from "../../project/reading.ts";
import { sourceFiles } from "../../project/source_files.ts";
import { requireSecrets } from "../../session/needed_secrets.ts";
import { showResult } from "../../session/result.ts";
import { Session } from "../../session/session.ts";
import { parse } from "../../syntax/parse.ts";
import type { Outputs } from "../terminal/output.ts";

/** The first signal stops the listener and lets accepted deliveries finish. A second gives them up. */
export async function serve(project: Project, paths: readonly string[], { stdout, stderr }: Outputs): Promise<boolean> {
  const session = new Session({ project, machine: processMachine(), writeLine: stderr.writeLine });
  const [stop, giveUp] = [new AbortController(), new AbortController()];
  const stopped = new Promise((resolve) => stop.signal.addEventListener("abort", resolve));
  for (const name of ["SIGTERM", "SIGINT"] as const) {
    Deno.addSignalListener(name, () => (stop.signal.aborted ? giveUp : stop).abort());
  }
  try {
    const programs = (paths.length > 0 ? paths : [project.config.agentFolder]).flatMap(sourceFiles)
      .map((file) => parse(paths.includes(file) ? readSource(file) : readUnasked(project.root, file)));
    const hint = "These files are loaded into one session. Rename one of the two";
    const twice = clashes(programs).map((clash) => ({ ...clash, severity: "error", hint } as const));
    throwIfAny([...programs.flatMap(({ diagnostics }) => diagnostics), ...twice]);
    requireSecrets(project, programs);
    await session.load(programs, undefined, () => {}, { signal: stop.signal, cooperative: true });
    const hooks = programs.flatMap(({ items, source }) => readBlocks(items, source).webhooks);
    if (hooks.length === 0) {
      throw new Failure("config", "There is no webhook to serve", "Declare one in a webhook block");
    }
    for (const hook of hooks) {
      await session.listen(hook).catch(({ code, message, hint }: Failure) => {
        throw new Failure(code, `Cannot serve webhook ${cite(hook.name)}. ${message}`, hint);
      });
    }
    stdout.writeLine(await session.evaluate(":webhook list", showResult));
    await stopped;
  } finally {
    await session.close({ signal: giveUp.signal });
  }
  return !giveUp.signal.aborted;
}
