/** What the commands share that run until they are stopped: `serve`, `worker`, `ui` and `mcp serve`. */

import { renderFailure } from "../../base/render.ts";
import { plain } from "../../base/style.ts";
import { processMachine } from "../../bridge/machine.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Project } from "../../project/project.ts";
import { logLine } from "../../runtime/webhooks/log.ts";
import { Service } from "../../session/service/service.ts";
import type { Program } from "../../syntax/parse.ts";
import type { Output } from "../terminal/output.ts";
import { UsageError } from "./command.ts";

export function openService(
  project: Project,
  programs: readonly Program[],
  stderr: Output,
  stop: AbortSignal,
): Promise<Service> {
  return Service.open({ project, machine: processMachine(), writeLine: stderr.log }, programs, stop);
}

export function portOf({ port }: { readonly port?: string }): number | undefined {
  if (port === undefined) return undefined;
  if (/^\d{1,5}$/.test(port) && Number(port) <= 65_535) return Number(port);
  throw new UsageError("--port needs a number from 0 to 65535");
}

/** Gives whether it could. If not, the log and the page say why. */
export async function reload(service: Service, redeploy: () => Promise<void>, stderr: Output): Promise<boolean> {
  try {
    await redeploy();
    return true;
  } catch (thrown) {
    service.problem = service.mask(renderFailure(asFailure(thrown), plain));
    service.log("server", "keeps the old definitions, since the new ones cannot be served");
    stderr.log(service.mask(renderFailure(asFailure(thrown), stderr.paint)));
    return false;
  }
}

/** The first signal stops the listener and lets the runs under way finish. A second stops those too. */
export function onSignals(stderr: Output): { stop: AbortSignal; stopped: Promise<unknown>; giveUp: AbortSignal } {
  const [stop, giveUp] = [new AbortController(), new AbortController()];
  const stopped = new Promise((resolve) => stop.signal.addEventListener("abort", resolve));
  stop.signal.addEventListener("abort", () => {
    stderr.log(logLine("server", "stopping: the runs under way will finish, unless it gets another signal"));
  });
  for (const name of ["SIGTERM", "SIGINT"] as const) {
    Deno.addSignalListener(name, () => (stop.signal.aborted ? giveUp : stop).abort());
  }
  // It ends with the terminal that it logs to. Under nohup or a supervisor, it has none to lose.
  const hasTerminal = stderr.stream.isTerminal();
  Deno.addSignalListener("SIGHUP", () => hasTerminal ? stop.abort() : stderr.log(logLine("server", "ignored SIGHUP")));
  return { stop: stop.signal, stopped, giveUp: giveUp.signal };
}
