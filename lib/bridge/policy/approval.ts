/** Asking a person: at the terminal or, in a stored run, through the store. */

import type { RunContext } from "../../eval/context.ts";
import { toPlain } from "../../eval/plain.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import { NotYet } from "../handlers/durable/not_yet.ts";
import { canonicalJson, sha256 } from "../journal/canonical.ts";
import { describePrincipal } from "../principal.ts";
import type { ApprovalRequest, Verdict } from "../store/store.ts";
import type { Question } from "./decision.ts";

export interface Answer extends Verdict {
  /** Of what was asked, if that was stored. */
  readonly digest?: string;
}

/** Null if there is nobody to ask. */
export function* approval(bridge: Bridge, cx: RunContext, question: Question): Task<Answer | null> {
  const { principal, description, particulars, call, context, encodings: [{ uid }] } = question;
  const lines = [`Approval needed: ${describePrincipal(principal)} wants to ${description}`, ...particulars?.() ?? []];
  const prompt = bridge.mask(lines.join("\n"));
  const { arguments: args } = (context.invocation ?? { arguments: context }) as { arguments: object };
  const [name, actor] = [call?.name ?? uid.id, cx.nextStep];
  const request = (now: number): ApprovalRequest => ({
    ...actor,
    digest: digestOf(bridge, question),
    agent: principal.name,
    tool: name,
    arguments: masked(bridge, call ? toPlain(call.args) : args),
    question: prompt,
    expires: Math.ceil(now + bridge.project.config.approvals.expire.amount),
  });
  const inDebugger = cx.linker.probe && (yield* cx.linker.probe.approves(cx, prompt));
  const answer = yield* cx.awaitStep<Answer | boolean | null>({
    effect: "approval",
    request: () => ({ name, arguments: args }),
    isUntimed: true,
    perform: (signal) =>
      cx.run.isStored
        ? askThroughStore(bridge, cx, request, signal)
        : inDebugger ?? cx.run.user?.confirm?.(prompt, signal) ?? null,
    mock: () => bridge.mocks!.tools.get(call?.name ?? "")?.approved === true,
  });
  return typeof answer === "boolean" ? { approved: answer, by: bridge.current(readEnvironment).user } : answer;
}

/** One that is put at a terminal is stored too, so that whoever answers first decides. */
async function askThroughStore(
  bridge: Bridge,
  { run: { user } }: RunContext,
  requestAt: (now: number) => ApprovalRequest,
  signal: AbortSignal,
): Promise<Answer> {
  const { approvals, now } = await bridge.store.open();
  const request = requestAt(now());
  const { id, verdict, expires, tool, digest, question } = await approvals.ask(request);
  if (verdict) return { ...verdict, digest };
  if (!user?.confirm) throw new NotYet(`an approval of ${tool}`, { approval: id }, expires);
  const approved = await user.confirm(question, signal);
  signal.throwIfAborted();
  await approvals.decide(id, { approved, by: bridge.current(readEnvironment).user });
  return { ...(await approvals.ask(request)).verdict ?? { approved: false }, digest };
}

/** Of all that an approval covers. The rest of what a person is shown of a call follows from its contract. */
export function digestOf(
  bridge: Bridge,
  { principal, description, particulars, call, context, attributes }: Question,
): string {
  const details = call
    ? [(context.invocation as { arguments: object }).arguments, attributes?.contract_hash ?? null]
    : [context, particulars?.() ?? []];
  return sha256(canonicalJson([principal.name, description, ...details], bridge.secrets.refer));
}

/** Completes "it needs approval, and …". */
export function whyNotGiven({ project }: Bridge, answer: Answer | null): string {
  if (!answer) return "there is no terminal to ask in";
  const { by, reason, digest } = answer;
  if (digest === undefined) return "it was not given";
  const expiry = project.config.approvals.expire;
  return by === undefined ? `nobody gave it within ${expiry}` : `${by} denied it${reason ? `: ${reason}` : ""}`;
}

function masked(bridge: Bridge, data: unknown): Record<string, unknown> {
  const shown = (_key: string, value: unknown) =>
    typeof value === "string" ? bridge.mask(value) : typeof value === "bigint" ? String(value) : value;
  return JSON.parse(JSON.stringify(data, shown));
}
