/** `symbi serve` and `symbi worker`. */

import { Failure } from "../../base/diagnostic.ts";
import { renderFailure } from "../../base/render.ts";
import { plain } from "../../base/style.ts";
import { counted } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { processMachine } from "../../bridge/machine.ts";
import { StoreOnDemand } from "../../bridge/store/opening.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Project } from "../../project/project.ts";
import { logLine } from "../../runtime/webhooks/log.ts";
import { webhookTable } from "../../session/commands/webhooks.ts";
import { readPrograms } from "../../session/service/programs.ts";
import { Service } from "../../session/service/service.ts";
import { rootToken } from "../../session/service/tokens.ts";
import { edits } from "../../session/service/watching.ts";
import { API_ROOT } from "../http/api.ts";
import { Server } from "../http/server.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import { PAGE_ROOT } from "../web/site.ts";
import { UsageError } from "./command.ts";
import { scheduleTable } from "./schedules.ts";

interface Options {
  readonly port?: string;
  readonly watch?: boolean;
}

export async function serve(
  project: Project,
  paths: readonly string[],
  options: Options,
  { stdout, stderr }: Outputs,
): Promise<boolean> {
  const { listener } = project.config;
  const port = portOf(options) ?? listener.port;
  const { stop, stopped, giveUp } = onSignals(stderr);
  const hasRootToken = rootToken(readEnvironment(project)) !== undefined;
  const changes = options.watch ? edits(project, paths, stop) : undefined;
  const programs = readPrograms(project, paths);
  if (programs.length === 0 && !options.watch && !new StoreOnDemand(project).isThere) {
    throw new Failure(
      "config",
      "There is no agent to serve",
      `Put one in ${project.config.agentFolder}/, or name its file`,
    );
  }

  await using closing = new AsyncDisposableStack();
  const service = await Service.open({ project, machine: processMachine(), writeLine: stderr.log }, programs, stop);
  closing.defer(() => service.close(giveUp));
  const server = new Server(service, { ...listener, port });
  closing.defer(() => (service.stopTaking(), server.listener.close()));
  await service.start({ works: true, firesSchedules: true });
  stdout.log(await overview(server, hasRootToken));
  for await (const _ of changes ?? []) {
    if (await reload(service, () => server.redeploy(readPrograms(project, paths)), stderr)) {
      service.log("server", `reloaded: ${counted(service.deployment.agents.length, "agent")}`);
    }
  }
  await stopped;
  await closing.disposeAsync();
  return !giveUp.aborted;
}

export function portOf({ port }: Options): number | undefined {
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

/** It has no files of its own, since each run brings its code. */
export async function work(project: Project, { stdout, stderr }: Outputs): Promise<boolean> {
  if (!project.config.runs.store) {
    throw new Failure("config", "There is no work: runs are not stored", "Remove store = false under [runs]");
  }
  const { stop, stopped, giveUp } = onSignals(stderr);
  const service = await Service.open({ project, machine: processMachine(), writeLine: stderr.log }, [], stop);
  await service.start({ works: true });
  stdout.log(`Executing stored runs as they fall due, ${project.config.runs.concurrency} at a time`);
  await stopped;
  await service.close(giveUp);
  return !giveUp.aborted;
}

async function overview({ service, hooks, listener: { origin } }: Server, hasRootToken: boolean): Promise<string> {
  const { deployment: { agents, schedules }, store } = service;
  const hasToken = hasRootToken || (await store.tokens.list()).length > 0;
  return [
    hooks.byPath.size > 0 && webhookTable(hooks.byPath.values(), origin),
    schedules.size > 0 && scheduleTable([...schedules.keys()], await store.schedules.list()),
    `Serving ${counted(agents.length, "agent")} at ${origin}${API_ROOT}\nThe web page is at ${origin}${PAGE_ROOT}` +
    (hasToken ? "" : "\nThe API needs a token. Make one with: symbi token add NAME --scope run,read"),
  ].filter(Boolean).join("\n\n");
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
