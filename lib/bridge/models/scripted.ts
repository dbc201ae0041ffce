/**
 * A stand-in for a model, for trying a project with no key. All around it is real: policy, tools, journals and the
 * store. So it says what it is, in a warning and in each text, which may travel where the warning does not.
 */

import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { readScript } from "../../project/scripted_replies.ts";
import type { Bridge } from "../bridge.ts";
import { type ModelRequest, type Reply, standInReply } from "./conversation.ts";
import { describeScripted } from "./provider.ts";

const MARK = "[scripted] ";

/** The scripts that this session has warned of. */
const announced = (): Set<string> => new Set();

/** Gives the first reply that fits the latest message, be that a prompt or a tool's result. */
export function recite(
  bridge: Bridge,
  cx: RunContext,
  script: string,
  { conversation, options }: ModelRequest,
  show?: (text: string) => void,
): Reply {
  const replies = readScript(bridge.project.root, script);
  if (!bridge.kept(announced).has(script)) cx.warn(`The model is ${describeScripted(script)}`);
  bridge.kept(announced).add(script);

  const latest = conversation.at(-1)!.content;
  const reply = replies.find(({ when }) => when.every((text) => latest.includes(text)));
  if (!reply) {
    throw new Failure(
      "provider",
      `The scripted model has no reply to ${cite(latest)}`,
      `Add one to ${cite(script)}. For a real model, delete script in the configuration, and put a key in .env`,
    );
  }
  const { say, tool_call: name, arguments: given = {} } = reply;
  const calls = name === undefined
    ? []
    : [{ call_id: `call_${conversation.length}`, name, arguments: JSON.stringify(given) }];
  const isProse = typeof say === "string" && !options.schema && !options.json;
  const content = isProse ? MARK + say : JSON.stringify(say) ?? "";
  if (content) show?.(bridge.mask(content));
  return standInReply(conversation, content, calls);
}
