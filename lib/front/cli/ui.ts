/** `symbi ui`. It executes only the runs that are started, approved or resumed on the page. */

import type { Project } from "../../project/project.ts";
import { readPrograms } from "../../session/service/programs.ts";
import { requireStoredRuns } from "../../session/service/service.ts";
import { edits } from "../../session/service/watching.ts";
import { LocalServer } from "../http/local_server.ts";
import type { Outputs } from "../terminal/output.ts";
import { onSignals, openService, portOf, reload } from "./serving.ts";

export async function ui(
  project: Project,
  paths: readonly string[],
  options: { readonly port?: string },
  { stdout, stderr }: Outputs,
): Promise<boolean> {
  const port = portOf(options) ?? 0;
  requireStoredRuns(project, "There is nothing to show");
  const { stop, giveUp } = onSignals(stderr);
  const changes = edits(project, paths, stop);
  await using closing = new AsyncDisposableStack();
  // The files come second, since a broken one is no reason to hide the runs.
  const service = await openService(project, [], stderr, stop);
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
