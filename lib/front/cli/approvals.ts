/** `symbi approvals`. */

import { printable } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { type Approvals, shortId, type Verdict } from "../../bridge/store/store.ts";
import type { Project } from "../../project/project.ts";
import { decideAsUser } from "../../session/stored/by_hand.ts";
import { approvalList } from "../../session/stored/reports.ts";
import { approvalView } from "../../session/stored/views.ts";
import type { Output } from "../terminal/output.ts";

export async function list(approvals: Approvals, { json }: { json?: boolean }, stdout: Output): Promise<void> {
  const pending = (await approvals.pending()).map(approvalView);
  if (json) stdout.writeJson(pending);
  else stdout.writeLine(approvalList(pending));
}

export async function decide(
  approvals: Approvals,
  project: Project,
  prefix: string,
  verdict: Verdict,
  stdout: Output,
): Promise<void> {
  const { run, tool } = await decideAsUser(approvals, readEnvironment(project), prefix, verdict);
  const next = `A server now goes on with its run. Without one, use: symbi runs resume ${shortId(run)}`;
  stdout.writeLine(printable(`${verdict.approved ? "Approved" : "Denied"} ${tool}. ${next}`));
}
