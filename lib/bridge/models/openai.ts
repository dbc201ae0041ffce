/** The Chat Completions wire, which OpenRouter and local servers speak too. */

import OpenAI from "openai";
import type { FinishReason } from "../journal/events.ts";
import { type Message, usageOf, usualTemperature, type Wire } from "./conversation.ts";

const FINISHES: Readonly<Record<string, FinishReason>> = {
  tool_calls: "tool_calls",
  length: "max_tokens",
  content_filter: "content_filter",
};

/** These refuse `max_tokens`, and many local servers know nothing else. */
const REASONING_MODEL = /^(?:o\d|gpt-[5-9])/;

export const send: Wire = async (
  { baseUrl, key, headers, model: usualModel },
  { conversation, options },
  transport,
) => {
  const { model = usualModel, max_tokens, temperature = usualTemperature(model), json, tools = [] } = options;
  const client = new OpenAI({
    baseURL: baseUrl,
    // The library insists on a key. Without one, its header is taken off again.
    apiKey: key ?? "none",
    defaultHeaders: { ...headers, ...key ? {} : { Authorization: null } },
    fetch: transport.fetch,
    timeout: transport.timeout,
    maxRetries: 0,
    logLevel: "off",
  });
  const { choices, usage } = await client.chat.completions.create({
    model,
    messages: conversation.map(toWire),
    temperature,
    ...REASONING_MODEL.test(model) ? { max_completion_tokens: max_tokens } : { max_tokens },
    tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    response_format: json ? { type: "json_object" } : undefined,
  }, { signal: transport.signal });

  const { message, finish_reason } = choices?.[0] ?? {};
  if (!message) throw new Error("The reply is not a chat completion");
  return {
    content: message.content ?? message.refusal ?? "",
    calls: (message.tool_calls ?? []).flatMap((call) =>
      "function" in call
        ? { call_id: call.id, name: call.function.name, arguments: call.function.arguments || "{}" }
        : []
    ),
    finish: message.refusal ? "refusal" : FINISHES[finish_reason] ?? "stop",
    usage: usageOf(usage?.prompt_tokens, usage?.completion_tokens, usage?.total_tokens),
  };
};

function toWire(message: Message): OpenAI.ChatCompletionMessageParam {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.call_id, content: message.content };
  if (message.role !== "assistant" || !message.calls?.length) return { role: message.role, content: message.content };
  return {
    role: "assistant",
    content: message.content || null,
    tool_calls: message.calls.map(({ call_id, ...call }) => ({ id: call_id, type: "function", function: call })),
  };
}
