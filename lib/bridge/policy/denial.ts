import type { RunContext } from "../../eval/context.ts";
import type { Bridge } from "../bridge.ts";
import { describePrincipal } from "../principal.ts";
import { type Decision, Denial } from "./decision.ts";

/** Throws a denial. Either way, the decision is the one that `:why` explains. */
export function conclude(bridge: Bridge, decision: Decision): Decision {
  const { question: { principal, description, free }, allowed, cause, remedy } = decision;
  // That a loop was free to answer would hide what was decided about its tools.
  if (!allowed || !free) bridge.lastDecision = decision;
  if (allowed) return decision;
  const advice = remedy
    ? `. To allow it, add this to a .cedar file in ${bridge.project.config.policyFolder}/: ${remedy}`
    : "";
  throw new Denial(
    `Policy violation: ${describePrincipal(principal)} may not ${description}: ${cause}${advice}`,
    decision,
  );
}

/** Whether a denial that an approval would lift is put to a person. In a recording from before that, it was not. */
export function canEscalate(cx: RunContext): boolean {
  return cx.run.handler.standing({ effect: "escalation", unrecorded: true }, () => true);
}
