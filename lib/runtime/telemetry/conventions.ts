/** A span in the words of OpenTelemetry's conventions for generative AI. What they have no name for is under `symbi`. */

import { type Attributes, SpanKind } from "@opentelemetry/api";
import type { Span } from "../trace/span.ts";

interface Described {
  readonly name: string;
  readonly kind?: SpanKind;
  readonly attributes: Attributes;
  /** What a script, a model or a tool has said. */
  readonly content?: Attributes;
}

export function describe(span: Span, withContent: boolean): Described {
  const { agent, status, decision, labels } = span;
  const { attributes, content, ...rest } = particularsOf(span);
  return {
    ...rest,
    attributes: {
      "gen_ai.agent.name": agent,
      "error.type": status === "ok" ? undefined : status,
      "symbi.policy.decision": decision?.verdict,
      "symbi.policy.rules": decision?.rules?.map(({ place }) => place),
      "symbi.labels": labels && [...labels],
      ...attributes,
      ...withContent && content,
    },
  };
}

function particularsOf(span: Span): Described {
  const { kind, name, input, output } = span;
  switch (kind) {
    case "model":
      return modelCall(span);
    case "agent":
      return {
        name: `invoke_agent ${name}`,
        attributes: { "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name },
        content: { "symbi.agent.arguments": input, "symbi.agent.result": output },
      };
    case "tool":
      return {
        name: `execute_tool ${name}`,
        attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name },
        content: { "gen_ai.tool.call.arguments": input, "gen_ai.tool.call.result": output },
      };
    case "effect":
      return { name: name.split("(")[0], attributes: {}, content: { "symbi.effect": name } };
    case "wait":
      return { name: "approval", attributes: {}, content: { "symbi.effect": name } };
    default:
      return { name, attributes: {} };
  }
}

function modelCall({ name, provider, usage, finish, cost, messages, output }: Span): Described {
  const parts = (content: string) => [{ type: "text", content }];
  const asked = messages?.map(({ role, content }) => ({
    role,
    parts: role === "tool" ? [{ type: "tool_call_response", response: content }] : parts(content),
  }));
  return {
    name: `chat ${name}`,
    kind: SpanKind.CLIENT,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": provider,
      "gen_ai.request.model": name,
      "gen_ai.response.finish_reasons": finish && [finish],
      "gen_ai.usage.input_tokens": usage?.input,
      "gen_ai.usage.output_tokens": usage?.output,
      "symbi.cost.usd": cost,
    },
    content: {
      "gen_ai.input.messages": JSON.stringify(asked),
      "gen_ai.output.messages": finish &&
        JSON.stringify([{ role: "assistant", parts: parts(output!), finish_reason: finish }]),
    },
  };
}
