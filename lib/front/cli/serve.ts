/** `symbi serve` and `symbi worker`. */

import { Failure } from "../../base/diagnostic.ts";
import { counted } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { StoreOnDemand } from "../../bridge/store/opening.ts";
import type { Project } from "../../project/project.ts";
import { webhookTable } from "../../session/commands/webhooks.ts";
import { readPrograms } from "../../session/service/programs.ts";
import { requireStoredRuns } from "../../session/service/service.ts";
import { rootToken } from "../../session/service/tokens.ts";
import { edits } from "../../session/service/watching.ts";
import { API_ROOT } from "../http/api.ts";
import { Server } from "../http/server.ts";
import type { Outputs } from "../terminal/output.ts";
import { PAGE_ROOT } from "../web/site.ts";
import { scheduleTable } from "./schedules.ts";
import { onSignals, openService, portOf, reload } from "./serving.ts";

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
  const service = await openService(project, programs, stderr, stop);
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

/** It has no files of its own, since each run brings its code. */
export async function work(project: Project, { stdout, stderr }: Outputs): Promise<boolean> {
  requireStoredRuns(project, "There is no work");
  const { stop, stopped, giveUp } = onSignals(stderr);
  const service = await openService(project, [], stderr, stop);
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
