import type { Bridge } from "../../bridge/bridge.ts";
import type { RunContext } from "../../eval/context.ts";
import { toDouble } from "../../eval/numbers.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import { atLeast } from "../options.ts";
import { ExpectedAnswer } from "./answers.ts";
import { userMessage } from "./attachments.ts";
import { complete, turnOf, withSystem } from "./direct.ts";
import { readFields } from "./fields.ts";

const PURPOSE = { operation: "llm_call" };

export function* llmCall(bridge: Bridge, cx: RunContext, ...args: (Value | undefined)[]): Task {
  const { prompt, system, model, temperature, max_tokens, returns, thread, attach } = readFields("llm_call", args, [
    "prompt",
  ]);
  const expected = returns === undefined ? undefined : new ExpectedAnswer(returns, cx);
  const options = {
    model,
    temperature: temperature === undefined ? undefined : toDouble(temperature),
    max_tokens: max_tokens === undefined ? undefined : atLeast(1, max_tokens, "max_tokens"),
    json: expected && expected.schema.type === "object",
    schema: expected?.schema,
  };
  const question = yield* userMessage(bridge, cx, prompt, attach);

  return yield* bridge.threads.carryOn(cx, thread, function* (earlier) {
    const conversation = withSystem(expected?.instruct(system) ?? system, [...earlier, question]);
    for (;;) {
      const reply = yield* complete(bridge, cx, PURPOSE, conversation, options);
      const outcome = expected?.read(reply.content, cx) ?? { value: reply.content };
      if ("value" in outcome) {
        earlier.push(question, turnOf(reply));
        return outcome.value;
      }
      conversation.push(turnOf(reply), outcome.retort);
    }
  });
}
