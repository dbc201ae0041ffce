import type { RunContext } from "../../eval/context.ts";
import { canonicalJson, sha256, uuidFrom } from "../journal/canonical.ts";
import type { Arguments } from "./backend.ts";

/**
 * A UUID that is the same whenever this call is made again, and that no other call has. Inside `once`, that holds for
 * the run that takes over the key too.
 */
export function idempotencyKey(cx: RunContext, tool: string, args: Arguments): string {
  const call = sha256(canonicalJson([tool, [...args]]));
  const claim = cx.claims.at(-1);
  claim?.calls.set(call, (claim.calls.get(call) ?? 0) + 1);
  const occasion = claim ? [claim.agent, claim.key, claim.calls.get(call)] : cx.nextStep;
  return uuidFrom(canonicalJson([occasion, call]));
}
