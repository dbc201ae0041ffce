import { cite, quote } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import type { AgentDefinition } from "../../eval/definitions.ts";
import { ScriptMap } from "../../eval/map.ts";
import { toText } from "../../eval/show.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { messageEncodings } from "../../project/policy/actions.ts";
import type { Bridge } from "../bridge.ts";
import type { Effect } from "../effect.ts";
import { callerOf, type Principal } from "../principal.ts";
import type { Decision } from "./decision.ts";
import { enforce } from "./gate.ts";
import type { Callee } from "./operands.ts";

/** `name` is the builtin that sends it, or the recipient's if that is called like a function. */
export function messageEffect(
  bridge: Bridge,
  cx: RunContext,
  name: string,
  recipient: Principal,
  message: Value,
  deliver: (cx: RunContext) => Task,
): Effect<Principal, Value> {
  const declared = cx.definitions.agents.get(recipient.name);
  const description = `message agent ${cite(recipient.name)}`;
  let decision: Decision | undefined;
  return {
    kind: "message",
    name,
    target: recipient.name,
    rules: {
      description,
      operands: [message],
      ...declared ? { names: [recipient.name], callee: calleeOf(declared, message) } : { deniedAs: recipient.name },
    },
    *admit(): Task<Principal> {
      const text = bridge.mask(toText(message, cx));
      decision = yield* enforce(bridge, cx, {
        principal: callerOf(cx),
        description,
        encodings: messageEncodings(recipient.name),
        recipient,
        context: { message: text.toWellFormed() },
        particulars: () => [`  message: ${quote(text)}`],
      });
      return recipient;
    },
    decision: () => decision,
    deliver,
  };
}

/** A message is its recipient's first argument, unless it names some of several. */
function calleeOf({ handle: { name }, node: { parameters } }: AgentDefinition, message: Value): Callee {
  const keys = parameters.map(({ name }) => name.text);
  const isNamed = keys.length > 1 && message instanceof ScriptMap && keys.some((key) => message.has(key));
  return {
    name,
    args: ScriptMap.from(keys.map((key, i) => [key, (isNamed ? message.get(key) : i === 0 ? message : null) ?? null])),
  };
}
