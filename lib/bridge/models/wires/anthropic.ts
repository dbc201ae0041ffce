/** Anthropic's Messages wire. */

import type { Anthropic } from "@anthropic-ai/sdk";
import { sha256 } from "../../journal/canonical.ts";
import type { FinishReason } from "../../journal/events.ts";
import { type Attachment, usageOf } from "../conversation.ts";
import { BrokenOff, ProviderError } from "../failures.ts";
import { type Fields, fieldsOf, listOf, parse, textOf, without } from "../json.ts";
import { type Ask, isImage, type Outgoing, type Wire, withCalls } from "./wire.ts";

const FINISHES = new Map<unknown, FinishReason>([
  ["max_tokens", "max_tokens"],
  ["model_context_window_exceeded", "max_tokens"],
  ["refusal", "refusal"],
]);

export const anthropic: Wire = {
  // Symbiont's variable includes the version, and Anthropic's own of the same name does not.
  path: (base) => `${base.replace(/\/v1$/, "")}/v1/messages`,
  headers: (key) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),

  body({ model, messages, tools, maxTokens, temperature, format, stream, refused }: Ask): object {
    const system = messages.filter(({ role }) => role === "system").map(({ content }) => content).join("\n\n");
    const cache_control = refused.has("cache_control") ? undefined : { type: "ephemeral" } as const;
    const settings = {
      model,
      max_tokens: maxTokens,
      temperature,
      system: system.trim() ? [{ type: "text", text: system, cache_control }] : undefined,
      tools: tools.length > 0
        ? tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }))
        : undefined,
      // It has no looser way to ask for JSON.
      output_config: format?.type === "json_schema" && format.strict
        ? { format: { type: format.type, schema: format.schema } }
        : undefined,
      stream: stream || undefined,
    } satisfies Partial<Anthropic.MessageCreateParams>;
    return { ...settings, messages: toWire(messages) };
  },

  turn({ content, calls, parts = [{ type: "text", text: content }] }): object[] {
    // A blank text is refused.
    const blocks = parts.filter(({ type, text }) => type !== "text" || textOf(text).trim());
    return withCalls(blocks, "tool_use", calls, ({ call_id, name, arguments: given }) => (
      { type: "tool_use", id: possibleId(call_id), name, input: parse(given) }
    ));
  },

  async assemble(events, hear): Promise<Fields> {
    const blocks = new Map<unknown, Record<string, unknown>>();
    let message: Fields = {};
    for await (const event of events) {
      const delta = fieldsOf(event.delta);
      if (event.type === "error") throw new ProviderError(event);
      if (event.type === "message_start") message = fieldsOf(event.message);
      if (event.type === "content_block_start") blocks.set(event.index, { ...fieldsOf(event.content_block) });
      if (event.type === "content_block_delta") extend(blocks.get(event.index) ?? {}, delta);
      hear(textOf(fieldsOf(event.content_block).text ?? delta.text));
      if (event.type === "message_delta") {
        const counts = Object.entries(fieldsOf(event.usage)).filter(([, count]) => count !== null);
        message = { ...message, ...delta, usage: { ...fieldsOf(message.usage), ...Object.fromEntries(counts) } };
      }
      if (event.type === "message_stop") break;
    }
    if (!message.stop_reason) throw new BrokenOff("The reply broke off");
    const content = blocks.values().map(({ partial_json: input, ...block }) => input ? { ...block, input } : block);
    return { ...message, content: [...content] };
  },

  read({ content, stop_reason, stop_details, usage, error }) {
    if (!Array.isArray(content) && !error) throw new Error("The reply is not a message");
    const blocks = listOf(content);
    const calls = blocks.filter(({ type }) => type === "tool_use")
      .map(({ id, name, input }) => ({ id, name, arguments: input }));
    const { input_tokens, output_tokens, cache_read_input_tokens: read, cache_creation_input_tokens: written } =
      fieldsOf(usage);
    const isUnfinished = stop_reason === "error" || stop_reason === "pause_turn";
    return {
      text: blocks.map(({ type, text }) => type === "text" ? textOf(text) : "").join("") ||
        textOf(fieldsOf(stop_details).explanation),
      calls,
      parts: blocks.map((block) => block.type === "tool_use" ? without(block, "id", "name", "input") : block),
      finish: FINISHES.get(stop_reason) ?? (calls.length > 0 ? "tool_calls" : "stop"),
      error: error || (isUnfinished ? `The reply ended with "${stop_reason}"` : undefined),
      // Cached input is counted apart, and is paid for too.
      usage: usageOf(Number(input_tokens) + Number(read ?? 0) + Number(written ?? 0), output_tokens),
      cached: { read, written },
    };
  },
};

function extend(block: Record<string, unknown>, delta: Fields): void {
  for (const name of ["text", "thinking", "signature", "partial_json"]) {
    if (name in delta) block[name] = textOf(block[name]) + textOf(delta[name]);
  }
  if (delta.citation) block.citations = [...listOf(block.citations), delta.citation];
}

/** The results of one turn's tool calls must share a message, and no message may be empty. */
function toWire(messages: readonly Outgoing[]): object[] {
  const wire: { role: string; content: string | object[] }[] = [];
  for (const [i, message] of messages.entries()) {
    const { role, content } = message;
    if (role === "tool") {
      if (messages[i - 1]?.role !== "tool") wire.push({ role: "user", content: [] });
      const results = wire.at(-1)!.content as Anthropic.ContentBlockParam[];
      results.push({ type: "tool_result", tool_use_id: possibleId(message.call_id), content });
    } else if (role === "assistant") {
      const blocks = anthropic.turn(message);
      if (blocks.length > 0) wire.push({ role, content: blocks });
    } else if (role === "user") {
      const files = message.attachments?.map(attached) ?? [];
      const text = content.trim() ? [{ type: "text", text: content }] : [];
      wire.push({ role, content: files.length > 0 ? [...files, ...text] : content });
    }
  }
  return wire;
}

function attached(file: Attachment): Anthropic.ContentBlockParam {
  const source = { type: "base64", media_type: file.media_type, data: file.base64 };
  return isImage(file)
    ? { type: "image", source: source as Anthropic.Base64ImageSource }
    : { type: "document", title: file.name, source: source as Anthropic.Base64PDFSource };
}

/** Another provider's may have characters that this one refuses. */
function possibleId(id: string): string {
  return /^[\w-]+$/.test(id) ? id : `call_${sha256(id).slice(0, 24)}`;
}
