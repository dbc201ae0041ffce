/** `symbi ui`. It executes only the runs that are started, approved or resumed on the page. */

import { Failure } from "../../base/diagnostic.ts";
import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { readPrograms } from "../../session/service/programs.ts";
import { Service } from "../../session/service/service.ts";
import { edits } from "../../session/service/watching.ts";
import { LocalServer } from "../http/local_server.ts";
import type { Outputs } from "../terminal/output.ts";
import { onSignals, portOf, reload } from "./serve.ts";

export async function ui(
  project: Project,
  paths: readonly string[],
  options: { readonly port?: string },
  { stdout, stderr }: Outputs,
): Promise<boolean> {
  const port = portOf(options) ?? 0;
  if (!project.config.runs.store) {
    throw new Failure("config", "There is nothing to show: runs are not stored", "Remove store = false under [runs]");
  }
  const { stop, giveUp } = onSignals(stderr);
  const changes = edits(project, paths, stop);
  await using closing = new AsyncDisposableStack();
  // The files come second, since a broken one is no reason to hide the runs.
  const service = await Service.open({ project, machine: processMachine(), writeLine: stderr.log }, [], stop);
  closing.defer(() => service.close(giveUp));
  const load = () => reload(service, () => service.redeploy(readPrograms(project, paths)), stderr);
  await load();
  await service.start({ followsUp: true });
  const server: LocalServer = new LocalServer(service, port, () => {
    stdout.log(`A browser has signed in. For another: ${server.link}`);
  });
  closing.defer(() => server.listener.close());
  stdout.log(`Open this link, which works once: ${server.link}`);
  for await (const _ of changes) await load();
  await closing.disposeAsync();
  return !giveUp.aborted;
}
