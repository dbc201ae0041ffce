/** OpenAI's Responses wire. Nothing is stored there, so reasoning comes back encrypted and is sent again. */

import type { OpenAI } from "openai";
import type { FinishReason } from "../../journal/events.ts";
import { type Attachment, usageOf } from "../conversation.ts";
import { BrokenOff, ProviderError } from "../failures.ts";
import { type Fields, fieldsOf, listOf, textOf, without } from "../json.ts";
import { type Ask, bearer, dataUrl, isImage, type Outgoing, type Wire, withCalls } from "./wire.ts";

const ENDS: ReadonlySet<unknown> = new Set(["response.completed", "response.incomplete", "response.failed"]);

export const responses: Wire = {
  path: (base) => `${base}/responses`,
  headers: bearer,

  body({ model, messages, tools, maxTokens, temperature, format, stream, refused }: Ask): object {
    const settings = {
      model,
      max_output_tokens: maxTokens,
      temperature,
      // Left to itself, OpenAI would make every optional argument a required one.
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined,
      text: format && { format: format.type === "json_schema" ? { name: "answer", ...format } : format },
      store: false,
      include: refused.has("include") ? undefined : ["reasoning.encrypted_content"],
      stream: stream || undefined,
    } satisfies OpenAI.Responses.ResponseCreateParams | { stream?: true };
    return { ...settings, input: messages.flatMap(toWire) };
  },

  turn({ content, calls, parts = content ? [{ type: "message", role: "assistant", content }] : [] }): object[] {
    return withCalls(parts, "function_call", calls, (call) => ({ type: "function_call", ...call }));
  },

  async assemble(events, hear): Promise<Fields> {
    const items: unknown[] = [];
    for await (const event of events) {
      if (event.type === "error" || event.error) throw new ProviderError(event);
      if (event.type === "response.output_text.delta") hear(textOf(event.delta));
      if (event.type === "response.output_item.done") items.push(event.item);
      if (!ENDS.has(event.type)) continue;
      const response = fieldsOf(event.response);
      // Some servers do not say it all again at the end.
      return listOf(response.output).length > 0 ? response : { ...response, output: items };
    }
    throw new BrokenOff("The reply broke off");
  },

  read({ output, status = "completed", incomplete_details, usage, error }, { maxTokens }) {
    if (!Array.isArray(output) && !error) throw new Error("The reply is not a response");
    const items = listOf(output);
    const messages = items.filter(({ type }) => type === "message");
    const answers = messages.filter(({ phase }) => phase !== "commentary");
    const said = (answers.length > 0 ? answers : messages).map(({ content }) => contentOf(content));
    const calls = items.filter(({ type }) => type === "function_call")
      .map(({ call_id, name, arguments: given }) => ({ id: call_id, name, arguments: given }));
    const { input_tokens, output_tokens, total_tokens, input_tokens_details } = fieldsOf(usage);
    const { cached_tokens, cache_write_tokens } = fieldsOf(input_tokens_details);

    function finish(): FinishReason {
      if (said.flat().some(({ type }) => type === "refusal")) return "refusal";
      if (fieldsOf(incomplete_details).reason === "content_filter") return "content_filter";
      // llama.cpp calls a reply complete though it has cut it off.
      if (status === "incomplete" || output_tokens === maxTokens) return "max_tokens";
      return calls.length > 0 ? "tool_calls" : "stop";
    }

    return {
      text: said.map((parts) => parts.map(({ text, refusal }) => textOf(text ?? refusal)).join("")).join("\n"),
      calls,
      parts: items.map((item) => item.type === "function_call" ? without(item, "call_id", "name", "arguments") : item),
      finish: finish(),
      error: error || (/^(?:in)?completed?$/.test(`${status}`) ? undefined : `The reply ended with "${status}"`),
      usage: usageOf(input_tokens, output_tokens, total_tokens),
      cached: { read: cached_tokens, written: cache_write_tokens },
    };
  },
};

function contentOf(content: unknown): Fields[] {
  if (!Array.isArray(content)) return [{ text: content }];
  return listOf(content).filter(({ type }) => type !== "reasoning_text");
}

function toWire(message: Outgoing): OpenAI.Responses.ResponseInputItem | object[] {
  const { role, content } = message;
  if (role === "assistant") return responses.turn(message);
  if (role === "tool") return { type: "function_call_output", call_id: message.call_id, output: content };
  if (role === "system" || !message.attachments?.length) return { role, content };
  return { role, content: [...message.attachments.map(attached), { type: "input_text", text: content }] };
}

function attached(file: Attachment): OpenAI.Responses.ResponseInputContent {
  return isImage(file)
    ? { type: "input_image", image_url: dataUrl(file), detail: "auto" }
    : { type: "input_file", filename: file.name, file_data: dataUrl(file) };
}
