/** Executing a run in the foreground, for `symbi run` and `symbi runs resume`. */

import process from "node:process";
import { Failure } from "../../base/diagnostic.ts";
import { printable, printableJson } from "../../base/text.ts";
import { processMachine } from "../../bridge/machine.ts";
import { shortId } from "../../bridge/store/store.ts";
import type { Project } from "../../project/project.ts";
import { Session } from "../../session/session.ts";
import type { ExecutionOptions } from "../../session/stored/execution.ts";
import type { Ending } from "../../session/stored/held_run.ts";
import { type ReadAnswer, terminalUser } from "../terminal/interaction.ts";
import type { Outputs } from "../terminal/output.ts";
import { StatusLine } from "../terminal/status.ts";

/** The run is stored, and cannot go on until a person has acted. */
const PARKED_STATUS = 3;

/** The terminal does the editing here, and Ctrl-C ends the process. */
const readLine: ReadAnswer = async (signal) => {
  const { createInterface } = await import("node:readline/promises");
  const lines = createInterface({ input: process.stdin, terminal: false });
  const ended = new Promise<undefined>((resolve) => lines.once("close", () => resolve(undefined)));
  return await Promise.race([lines.question("", { signal }).catch(() => undefined), ended]).finally(() =>
    lines.close()
  );
};

/** Gives the exit status, which is 0 if the result is no error value and no message failed. */
export async function follow(
  project: Project,
  { stdout, stderr }: Outputs,
  begin: (session: Session, options: ExecutionOptions) => Promise<Ending>,
): Promise<number> {
  const status = new StatusLine(stderr);
  const user = terminalUser(status, Deno.stdin.isTerminal() && stderr.stream.isTerminal() ? readLine : undefined);
  const session = new Session({ project, machine: processMachine(), writeLine: status.writeLine });
  const onResult: ExecutionOptions["onResult"] = (json, work) =>
    stdout.writeLine(work.kind === "run" && work.asPrompt ? printable(JSON.parse(json)) : printableJson(json));
  const ending = await begin(session, { user, onResult }).finally(() => session.close({ user })).finally(user.conclude);
  if (ending.status === "cancelled") throw new Failure("cancelled", `The run ${shortId(ending.id)} was cancelled`);
  if (ending.failure) throw ending.failure;
  if (ending.status === "completed" || ending.status === "failed") {
    return ending.status === "completed" && !session.hasLostWork ? 0 : 1;
  }
  for (const line of whatNext(ending)) stderr.writeLine(printable(line));
  return PARKED_STATUS;
}

export function whatNext({ id, status, note, awaits = [] }: Omit<Ending, "failure">): string[] {
  const resume = `symbi runs resume ${shortId(id)}`;
  if (status === "in_doubt") {
    return [
      `The run ${id} is in doubt: it was stopped during ${note}, which may or may not have been done.`,
      `  To do that again:        ${resume} --retry`,
      `  To have that call fail:  ${resume} --fail`,
    ];
  }
  return [
    `The run ${id} is waiting for ${note}.`,
    ...awaits.flatMap((topic) =>
      "approval" in topic ? `  To approve:  symbi approvals approve ${shortId(topic.approval)}` : []
    ),
    `  To go on:    ${resume}`,
  ];
}
