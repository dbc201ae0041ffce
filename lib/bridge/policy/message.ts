import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { toText } from "../../eval/show.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import type { Bridge } from "../bridge.ts";
import type { Effect } from "../effect.ts";
import { callerOf, type Principal } from "../principal.ts";
import { agentAttributes, enforce } from "./gate.ts";

/** `name` is the builtin that sends it, or the recipient's if that is called like a function. */
export function messageEffect(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  recipient: Principal,
  message: Value,
  deliver: (cx: RunContext) => Task,
): Effect<Principal, Value> {
  const isDeclared = cx.definitions.agents.get(recipient.name) !== undefined;
  const description = `message agent ${cite(recipient.name)}`;
  return {
    kind: "message",
    name,
    target: recipient.name,
    rules: {
      description,
      operands: [message],
      ...isDeclared ? { names: [recipient.name] } : { deniedAs: recipient.name },
    },
    *admit(): Task<Principal> {
      const encoding = {
        action: { type: "Action", id: "message" },
        resource: { type: "Agent", id: recipient.id },
        attributes: agentAttributes(recipient),
      };
      const context = { message: bridge.mask(toText(message, cx)) };
      yield* enforce(bridge, cx, {
        principal: callerOf(cx),
        description,
        encodings: [encoding],
        context,
      });
      return recipient;
    },
    deliver,
  };
}
