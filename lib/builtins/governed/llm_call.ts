import { Failure } from "../../base/diagnostic.ts";
import { JsonError } from "../../base/json.ts";
import { cite, counted } from "../../base/text.ts";
import type { Bridge } from "../../bridge/bridge.ts";
import { type Message, opening } from "../../bridge/models/conversation.ts";
import { mismatch, showType } from "../../eval/annotations.ts";
import type { RunContext } from "../../eval/context.ts";
import { readJson } from "../../eval/json_read.ts";
import { toDouble } from "../../eval/numbers.ts";
import type { Task } from "../../eval/tasks/task.ts";
import type { Value } from "../../eval/values.ts";
import type * as tree from "../../syntax/tree.ts";
import { atLeast } from "../options.ts";
import { complete, unfenced } from "./direct.ts";
import { readFields } from "./fields.ts";
import { conformed, jsonSchema, readType } from "./returns.ts";

const ATTEMPTS = 3;
const PURPOSE = { operation: "llm_call" };

export function* llmCall(bridge: Bridge, cx: RunContext, ...args: (Value | undefined)[]): Task {
  const { prompt, system, model, temperature, max_tokens, returns } = readFields("llm_call", args, {
    prompt: ["string"],
    system: ["string"],
    model: ["string"],
    temperature: ["number"],
    max_tokens: ["integer"],
    returns: ["string", "list"],
  }, ["prompt"]);
  const options = {
    model,
    temperature: temperature === undefined ? undefined : toDouble(temperature),
    max_tokens: max_tokens === undefined ? undefined : atLeast(1, max_tokens, "max_tokens"),
  };
  if (returns === undefined) return yield* complete(bridge, cx, PURPOSE, opening(system, prompt), options);

  const type = readType(returns);
  const schema = jsonSchema(type, cx.definitions);
  const instruction = `Answer with nothing but JSON that meets this schema: ${JSON.stringify(schema)}`;
  const conversation: Message[] = opening([system, instruction].filter(Boolean).join("\n\n"), prompt);
  for (let attempt = 1;; attempt++) {
    const reply = yield* complete(bridge, cx, PURPOSE, conversation, { ...options, json: schema.type === "object" });
    const { value, found } = check(reply, type, cx);
    if (found === undefined) return value;
    if (attempt === ATTEMPTS) {
      const message = `The model gave no ${showType(type)} in ${
        counted(ATTEMPTS, "attempt")
      }: its last reply is ${found}`;
      throw new Failure("provider", message, `It replied ${cite(reply)}`);
    }
    conversation.push(
      { role: "assistant", content: reply || "(nothing)" },
      { role: "user", content: `That is ${found}. Answer again, with nothing but JSON that meets the schema.` },
    );
  }
}

/** `found` says what the reply is, if it is not of the type. */
function check(reply: string, type: tree.Type, cx: RunContext): { value: Value; found?: string } {
  try {
    const value = conformed(readJson(unfenced(reply), { relaxed: true }), type, cx.definitions);
    return { value, found: mismatch(value, type, cx) };
  } catch (thrown) {
    if (thrown instanceof JsonError) return { value: null, found: `not JSON (${thrown.reason})` };
    throw thrown;
  }
}
