import { processMachine } from "../../lib/bridge/machine.ts";
import { openProject } from "../../lib/project/project.ts";
import { readPrograms } from "../../lib/session/service/programs.ts";
import { Service } from "../../lib/session/service/service.ts";
import { startSymbi } from "../support/process.ts";

/** Queues calls of the agent `job`, and executes none unless it is started. */
export async function frontDesk(root: string) {
  const project = await openProject(root);
  const service = await Service.open(
    { project, machine: processMachine(), writeLine() {} },
    readPrograms(project, [`${root}/agents/job.symbi`]),
  );
  const { store, deployment } = service;
  return {
    service,
    store,
    async queue(input: unknown) {
      const call = {
        kind: "call",
        agent: "job",
        caller: "test",
        form: "arguments",
        input: JSON.stringify(input),
      } as const;
      const run = deployment.newRun(call);
      await store.runs.add(run, "queued");
      return run.id;
    },
    statusOf: async (id: string) => (await store.runs.summary(id))!.status,
    [Symbol.asyncDispose]: () => service.close(),
  };
}

export function startWorker(root: string) {
  const worker = startSymbi(root, ["worker"]);
  return { ...worker, [Symbol.asyncDispose]: async () => void (worker.child.kill("SIGKILL"), await worker.ended) };
}
