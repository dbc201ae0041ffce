import { cite, quote } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import { callerOf, describePrincipal } from "../principal.ts";
import type { Arguments, Plan } from "./backend.ts";
import type { Tool } from "./toolbox.ts";

/** Whether a person approves of a call. Null if there is nobody to ask. */
export function approval(
  bridge: Bridge,
  cx: RunContext,
  tool: Tool,
  args: Arguments,
  plan: Plan,
): Task<boolean | null> {
  const { name, manifest: { tool: { risk_tier } } } = tool;
  const lines = [
    `Approval needed: ${describePrincipal(callerOf(cx))} wants to call ${cite(name)} (risk: ${risk_tier})`,
    ...Array.from(args, ([name, value]) => `  ${name}: ${quote(value)}`),
    `It runs: ${plan.summary}`,
  ];
  const question = bridge.mask(lines.join("\n"));
  return cx.awaitStep<boolean | null>({
    effect: "approval",
    request: () => ({ name, arguments: Object.fromEntries(args) }),
    perform: (signal) => cx.run.user?.confirm?.(question, signal) ?? null,
    mock: () => bridge.mocks!.tools.get(name)?.approved === true,
  });
}
