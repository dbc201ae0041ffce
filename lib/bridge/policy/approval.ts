import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import { describePrincipal } from "../principal.ts";
import type { Question } from "./decision.ts";

/** Whether a person approves. Null if there is nobody to ask. */
export function approval(bridge: Bridge, cx: RunContext, question: Question): Task<boolean | null> {
  const { principal, description, particulars, call, context, encodings: [{ uid }] } = question;
  const lines = [`Approval needed: ${describePrincipal(principal)} wants to ${description}`, ...particulars?.() ?? []];
  const prompt = bridge.mask(lines.join("\n"));
  const { arguments: args } = (context.invocation ?? { arguments: context }) as { arguments: object };
  return cx.awaitStep<boolean | null>({
    effect: "approval",
    request: () => ({ name: call?.name ?? uid.id, arguments: args }),
    perform: (signal) => cx.run.user?.confirm?.(prompt, signal) ?? null,
    mock: () => bridge.mocks!.tools.get(call?.name ?? "")?.approved === true,
  });
}
