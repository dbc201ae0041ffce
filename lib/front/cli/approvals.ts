/** `symbi approvals`. */

import { Failure } from "../../base/diagnostic.ts";
import { printable } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { type Approvals, shortId } from "../../bridge/store/store.ts";
import type { Project } from "../../project/project.ts";
import { only } from "../../session/stored/by_hand.ts";
import { approvalView, whyClosed } from "../../session/stored/views.ts";
import type { Output } from "../terminal/output.ts";
import { localTime, writeData } from "./stored.ts";

export async function list(approvals: Approvals, { json }: { json?: boolean }, stdout: Output): Promise<void> {
  const pending = await approvals.pending();
  if (json) return writeData(stdout, pending.map(approvalView));
  const blocks = pending.map(({ id, run, expires, question }) =>
    `${stdout.paint("bold", shortId(id))}  in the run ${shortId(run)}, until ${localTime(expires)}\n${
      printable(question)
    }`
  );
  stdout.writeLine(blocks.join("\n\n") || "Nothing is waiting for approval");
}

export async function decide(
  approvals: Approvals,
  project: Project,
  prefix: string,
  { approved, reason }: { approved: boolean; reason?: string },
  stdout: Output,
): Promise<void> {
  const find = async () => only(await approvals.find(prefix.toLowerCase()), "approval", prefix);
  const { id, run, tool } = await find();
  const { user: by, mask } = readEnvironment(project);
  if (!await approvals.decide(id, { approved, by, reason: reason && mask(reason) })) {
    throw new Failure("command", `The approval ${shortId(id)} can no longer be decided: ${whyClosed(await find())}`);
  }
  const next = `A server now goes on with its run. Without one, use: symbi runs resume ${shortId(run)}`;
  stdout.writeLine(printable(`${approved ? "Approved" : "Denied"} ${tool}. ${next}`));
}
