/** The effects that need no permit, and obey a forbid that names them. */

import type { RunContext } from "../../eval/context.ts";
import { onDemand, type Task } from "../../eval/tasks/task.ts";
import type { GuardedAction } from "../../project/policy/actions.ts";
import { policyFiles } from "../../project/policy/files.ts";
import type { Project } from "../../project/project.ts";
import type { Bridge } from "../bridge.ts";
import { callerOf } from "../principal.ts";
import type { Decision, Question } from "./decision.ts";
import { keep } from "./kept.ts";

function newLoader(): () => Task<[typeof import("./gate.ts"), typeof import("../../project/policy/actions.ts")]> {
  return onDemand(() => Promise.all([import("./gate.ts"), import("../../project/policy/actions.ts")]));
}

/** A folder that cannot be read may hold one, and the gate will say why it denies. */
function mayHavePolicy(project: Project): boolean {
  try {
    return policyFiles(project).length > 0;
  } catch {
    return true;
  }
}

/** Throws a denial. A project with no policy loads nothing for this. */
export function* obeyForbids(
  bridge: Bridge,
  cx: RunContext,
  action: GuardedAction,
  question: Pick<Question, "description" | "context" | "particulars">,
): Task<Decision | undefined> {
  const asked = { ...question, principal: callerOf(cx), free: true } as const;
  // A replay must number its steps alike, with a policy or without. A run that is resumed may have had one.
  if (!bridge.current(mayHavePolicy) && !cx.run.handler.isReplaying) {
    const request = () => keep({ ...asked, encodings: action }, cx.run.ledger);
    return cx.step({ effect: "decision", unrecorded: true, request }, () => undefined);
  }
  const [{ enforce }, { guardedEncodings }] = yield* bridge.kept(newLoader)();
  return yield* enforce(bridge, cx, { ...asked, encodings: guardedEncodings(action) });
}
