/** The commands that read or change the store, and execute nothing. None of them makes a store. */

import { StoreOnDemand } from "../../bridge/store/opening.ts";
import type { Project } from "../../project/project.ts";
import type { Output } from "../terminal/output.ts";
import * as approvals from "./approvals.ts";
import type { Arguments } from "./arguments.ts";
import * as runs from "./runs.ts";
import * as state from "./state.ts";

export async function onStore(
  project: Project,
  { command, operands, options }: Arguments,
  stdout: Output,
): Promise<void> {
  const store = await new StoreOnDemand(project).openIfThere();
  await using _closing = { [Symbol.asyncDispose]: store.close };
  const [first, second] = operands;
  switch (command) {
    case "runs list":
      return await runs.list(store.runs, options, stdout);
    case "runs show":
      return await runs.show(store.runs, first, options, stdout);
    case "runs cancel":
      return await runs.cancel(store.runs, first, stdout);
    case "runs prune":
      return await runs.prune(store.runs, project, stdout);
    case "approvals list":
      return await approvals.list(store.approvals, options, stdout);
    case "approvals approve":
    case "approvals deny": {
      const verdict = { approved: command === "approvals approve", reason: options.reason };
      return await approvals.decide(store.approvals, project, first, verdict, stdout);
    }
    case "state list":
      return await state.list(store, first, options, stdout);
    case "state clear":
      return await state.clear(store, first, second, stdout);
  }
}
