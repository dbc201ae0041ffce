/** The Chat Completions wire, which OpenRouter and local servers speak too. */

import type { OpenAI } from "openai";
import { isObject } from "../../../base/plain_json.ts";
import type { FinishReason } from "../../journal/events.ts";
import { type Attachment, usageOf } from "../conversation.ts";
import { type Fields, fieldsOf, listOf, textOf, without } from "../json.ts";
import { assemble, textIn } from "./chat_stream.ts";
import { type Ask, bearer, dataUrl, type Format, isImage, type Outgoing, type Wire } from "./wire.ts";

const FINISHES = new Map<unknown, FinishReason>([
  ["length", "max_tokens"],
  ["model_length", "max_tokens"],
  ["max_tokens", "max_tokens"],
  ["content_filter", "content_filter"],
]);

const FAILED = /error|abort|insufficient_system_resource|malformed/i;

export const chat: Wire = {
  path: (base) => `${base}/chat/completions`,
  headers: bearer,
  assemble,

  body({ model, messages, tools, maxTokens, temperature, format, stream, refused }: Ask): object {
    const settings = {
      model,
      // OpenAI's later models refuse the first, and many other servers would ignore the second.
      ...refused.has("max_tokens") ? { max_completion_tokens: maxTokens } : { max_tokens: maxTokens },
      temperature,
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      response_format: format && responseFormat(format),
      stream: stream || undefined,
      stream_options: stream && !refused.has("stream_options") ? { include_usage: true } : undefined,
    } satisfies Partial<OpenAI.ChatCompletionCreateParams>;
    return { ...settings, messages: messages.flatMap(toWire) };
  },

  turn({ content, calls, parts: [message = {}] = [] }): object[] {
    const given = listOf(message.tool_calls);
    const tool_calls = calls.map(({ call_id: id, ...call }, i) => (
      { ...given[i], id, type: "function", function: { ...fieldsOf(given[i]?.function), ...call } }
    ));
    return [{
      role: "assistant",
      content: content || (calls.length > 0 ? null : ""),
      ...message,
      tool_calls: calls.length > 0 ? tool_calls : undefined,
    }];
  },

  read({ choices, usage, error }) {
    const [{ message, finish_reason, error: ownError } = {}] = listOf(choices);
    if (!isObject(message) && !error && !ownError) throw new Error("The reply is not a chat completion");
    const { content, refusal, tool_calls } = fieldsOf(message);
    const calls = listOf(tool_calls).map(({ id, function: called }) => {
      const { name, arguments: given } = fieldsOf(called);
      return { id, name, arguments: given };
    });
    const { prompt_tokens, completion_tokens, total_tokens, prompt_tokens_details } = fieldsOf(usage);
    const { cached_tokens, cache_write_tokens } = fieldsOf(prompt_tokens_details);
    const failed = FAILED.test(textOf(finish_reason)) ? `The reply ended with "${finish_reason}"` : undefined;
    return {
      text: textIn(content) || textOf(refusal),
      calls,
      parts: [kept(fieldsOf(message))],
      finish: refusal ? "refusal" : FINISHES.get(finish_reason) ?? (calls.length > 0 ? "tool_calls" : "stop"),
      error: error || ownError || failed,
      usage: usageOf(prompt_tokens, completion_tokens, total_tokens),
      billed: billed(fieldsOf(usage)),
      cached: { read: cached_tokens, written: cache_write_tokens },
    };
  },
};

/** With a key of the user's own, `cost` is only the fee. */
function billed({ cost, is_byok, cost_details }: Fields): number | undefined {
  const upstream = is_byok ? fieldsOf(cost_details).upstream_inference_cost : 0;
  const total = typeof cost === "number" && typeof upstream === "number" ? cost + upstream : NaN;
  return Number.isFinite(total) && total >= 0 ? total : undefined;
}

/** Servers fill a reply with empty fields that they would refuse in a request. */
function kept(message: Fields): Fields {
  const tool_calls = listOf(message.tool_calls).map((call) => ({
    ...without(call, "id", "index"),
    function: without(fieldsOf(call.function), "name", "arguments"),
  }));
  const isEmpty = (value: unknown) => value === null || (Array.isArray(value) && value.length === 0);
  const fields = Object.entries({ ...without(message, "role"), content: message.content || null, tool_calls });
  return Object.fromEntries(fields.filter(([, value]) => !isEmpty(value)));
}

function toWire(message: Outgoing): OpenAI.ChatCompletionMessageParam | object[] {
  const { role, content } = message;
  if (role === "assistant") return chat.turn(message);
  if (role === "tool") return { role, tool_call_id: message.call_id, content };
  if (role === "system" || !message.attachments?.length) return { role, content };
  return { role, content: [...message.attachments.map(attached), { type: "text", text: content }] };
}

function attached(file: Attachment): OpenAI.ChatCompletionContentPart {
  return isImage(file)
    ? { type: "image_url", image_url: { url: dataUrl(file) } }
    : { type: "file", file: { filename: file.name, file_data: dataUrl(file) } };
}

function responseFormat(format: Format): OpenAI.ChatCompletionCreateParams["response_format"] {
  if (format.type === "json_object") return format;
  const { type, schema, strict } = format;
  return { type, json_schema: { name: "answer", schema, strict } };
}
