/** An assistant's call of an agent. It is a stored run, so it can outlast the assistant's patience. */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { hasEnded, type RunSummary, type StoredRun } from "../../bridge/store/store.ts";
import { fromPlain } from "../../eval/plain.ts";
import type { InputForm } from "../../runtime/input.ts";
import type { Service } from "../../session/service/service.ts";
import { type Caller, maySee } from "../../session/service/tokens.ts";

/** Clients give up after a minute. */
const PATIENCE_MS = 50_000;

export interface Conversation {
  readonly service: Service;
  readonly caller: Caller;
  /** The connection is ending, which cancels no run. */
  readonly closing: AbortSignal;
}

export interface Reply {
  readonly text: string;
  readonly isError?: boolean;
}

/** The signal is the client's cancelling of its request. */
export async function callAgent(
  conversation: Conversation,
  agent: string,
  given: unknown,
  form: InputForm,
  signal: AbortSignal,
): Promise<Reply> {
  const { service, service: { deployment }, caller, closing } = conversation;
  refuseRounded(given);
  const work = await deployment.workFor({
    agent,
    caller: caller.name,
    input: fromPlain(given),
    form,
    isFromOutside: true,
  });
  const { run: id } = await service.queue(deployment, work);
  const reply = await replyOnceSettled(conversation, id!, signal);
  if (signal.aborted && !closing.aborted) await service.cancel(id!);
  return reply;
}

export async function followRun(conversation: Conversation, id: string, signal: AbortSignal): Promise<Reply> {
  const { service, caller } = conversation;
  const run = await service.store.runs.summary(id);
  if (!run || !maySee(caller, run)) throw new Failure("command", `There is no run ${cite(id)}`);
  // There may be no server to do it.
  if (run.caller === caller.name && (run.status === "queued" || run.status === "waiting")) await service.resume(id);
  return await replyOnceSettled(conversation, id, signal);
}

async function replyOnceSettled({ service, closing }: Conversation, id: string, signal: AbortSignal): Promise<Reply> {
  const isSettled = ({ status }: RunSummary) => status !== "queued" && status !== "running";
  const patience = AbortSignal.any([signal, closing, AbortSignal.timeout(PATIENCE_MS)]);
  return replyOf((await service.awaitRun(id, isSettled, patience))!);
}

function replyOf({ id, status, result, error, note }: StoredRun): Reply {
  if (status === "completed") return { text: result!.startsWith('"') ? JSON.parse(result!) : result! };
  if (hasEnded(status)) return { text: error?.message ?? "The run was cancelled", isError: true };
  const standing = status === "waiting"
    ? `is waiting for ${note}`
    : status === "in_doubt"
    ? "needs an operator"
    : "is still at work";
  return {
    text:
      `Not finished: the run ${standing}. Do not start it again. For its result, call get_run later with the id ${id}`,
  };
}

/** The protocol's library has read them as doubles by now. */
function refuseRounded(given: unknown): void {
  JSON.stringify(given, (key, value) => {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
    throw new Failure(
      "value",
      `The number in ${cite(key)} is too large to have arrived exactly`,
      "Have the agent take it as a string",
    );
  });
}
