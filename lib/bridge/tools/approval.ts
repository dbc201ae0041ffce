import { cite, quote } from "../../base/text.ts";
import { abortable, type RunContext, type Task } from "../../eval/context.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import { MockHandler } from "../handlers/mock.ts";
import { callerOf, describePrincipal } from "../principal.ts";
import type { Arguments, Plan } from "./backend.ts";
import type { Tool } from "./toolbox.ts";

/** Whether a person approves of a call. Null if there is nobody to ask. */
export function* approval(
  bridge: Bridge,
  cx: RunContext,
  tool: Tool,
  args: Arguments,
  plan: Plan,
): Task<boolean | null> {
  const { name, manifest: { tool: { risk_tier } } } = tool;
  if (cx.handler instanceof MockHandler) return cx.handler.tools.get(name)?.approved === true;
  const lines = [
    `Approval needed: ${describePrincipal(callerOf(cx))} wants to call ${cite(name)} (risk: ${risk_tier})`,
    ...Array.from(args, ([name, value]) => `  ${name}: ${quote(value)}`),
    `It runs: ${plan.summary}`,
  ];
  const question = bridge.current(readEnvironment).mask(lines.join("\n"));
  const request = () => ({ name, arguments: Object.fromEntries(args) });
  return yield* cx.handler.async(cx, { effect: "approval", request }, function* ({ user }) {
    const confirm = user?.confirm;
    return confirm ? yield* abortable((signal) => confirm(question, signal)) : null;
  });
}
