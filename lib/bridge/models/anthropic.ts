/** The Messages wire. */

import Anthropic from "@anthropic-ai/sdk";
import type { FinishReason } from "../journal/events.ts";
import { type Message, usageOf, usualTemperature, type Wire } from "./conversation.ts";

const FINISHES: Readonly<Record<string, FinishReason>> = {
  tool_use: "tool_calls",
  max_tokens: "max_tokens",
  refusal: "refusal",
};

export const send: Wire = async ({ baseUrl, key, model: usualModel }, { conversation, options }, transport) => {
  const { model = usualModel, max_tokens, temperature = usualTemperature(model), tools = [] } = options;
  const client = new Anthropic({
    // Symbiont's variable includes the version, and Anthropic's own of the same name does not.
    baseURL: baseUrl.replace(/\/v1$/, ""),
    apiKey: key ?? "none",
    authToken: null,
    defaultHeaders: key ? {} : { "x-api-key": null },
    fetch: transport.fetch,
    timeout: transport.timeout,
    maxRetries: 0,
    logLevel: "off",
  });
  const system = conversation.find(({ role }) => role === "system")?.content;
  const { content, stop_reason, usage } = await client.messages.create({
    model,
    max_tokens,
    temperature,
    system: system ? [{ type: "text", text: system, cache_control: { type: "ephemeral" } }] : undefined,
    messages: turns(conversation.filter(({ role }) => role !== "system")),
    tools: tools.length > 0
      ? tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }))
      : undefined,
  }, { signal: transport.signal });

  if (!Array.isArray(content)) throw new Error("The reply is not a message");
  // Cached input is counted apart, and is paid for too.
  const cached = (usage?.cache_creation_input_tokens ?? 0) + (usage?.cache_read_input_tokens ?? 0);
  return {
    content: content.flatMap((block) => block.type === "text" ? block.text : []).join("\n"),
    calls: content.flatMap((block) =>
      block.type === "tool_use" ? { call_id: block.id, name: block.name, arguments: JSON.stringify(block.input) } : []
    ),
    finish: FINISHES[stop_reason ?? ""] ?? "stop",
    usage: usageOf(usage?.input_tokens + cached, usage?.output_tokens),
  };
};

/** The results of one turn's tool calls must share a message. */
function turns(messages: readonly Message[]): Anthropic.MessageParam[] {
  const wire: Anthropic.MessageParam[] = [];
  for (const [i, message] of messages.entries()) {
    if (message.role === "tool") {
      if (messages[i - 1].role !== "tool") wire.push({ role: "user", content: [] });
      const results = wire.at(-1)!.content as Anthropic.ContentBlockParam[];
      results.push({ type: "tool_result", tool_use_id: message.call_id, content: message.content });
    } else if (message.role === "assistant" && message.calls?.length) {
      const content = message.calls.map(({ call_id, name, arguments: text }) => (
        { type: "tool_use", id: call_id, name, input: JSON.parse(text) } as const
      ));
      wire.push({ role: "assistant", content });
    } else wire.push({ role: message.role === "assistant" ? "assistant" : "user", content: message.content });
  }
  return wire;
}
