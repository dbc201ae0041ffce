/** Requests and replies, in a form that is no provider's. */

import { Buffer } from "node:buffer";
import type { FinishReason, ToolCall, Usage } from "../journal/events.ts";

export type Message =
  | { readonly role: "system"; readonly content: string }
  | { readonly role: "user"; readonly content: string; readonly attachments?: readonly Attachment[] }
  | { readonly role: "assistant" } & Turn
  | { readonly role: "tool"; readonly content: string; readonly call_id: string };

/** What a model said. */
export interface Turn {
  /** Without its reasoning. */
  readonly content: string;
  /** Each has an id that no other call of the conversation has. Its name and arguments are as the model gave them. */
  readonly calls?: readonly ToolCall[];
  /** All else that its provider wants back, such as thinking and signatures, as plain JSON. Only the wires read it. */
  readonly native?: unknown;
}

/** An image or a PDF. */
export interface Attachment {
  readonly name: string;
  readonly media_type: string;
  readonly base64: string;
}

export interface ToolOffer {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly parameters: { readonly type: "object"; readonly [keyword: string]: unknown };
}

export interface ModelOptions {
  /** A name under `[models]`, or else the provider's own name for a model. */
  readonly model?: string;
  /** Only if the user gave one. */
  readonly max_tokens?: number;
  /** The reply may have no more tokens than this, but need not be allowed so many. */
  readonly ceiling?: number;
  readonly temperature?: number;
  /** Asks for a JSON object, where the wire has a way to. */
  readonly json?: boolean;
  /** The JSON Schema of the answer, which need not be of an object. The system prompt has it too. */
  readonly schema?: Readonly<Record<string, unknown>>;
  readonly tools?: readonly ToolOffer[];
  /** The model is done with its tools, so it may be held to the schema even where that would keep it from them. */
  readonly mustAnswer?: boolean;
}

export interface ModelRequest {
  readonly conversation: readonly Message[];
  readonly options: ModelOptions;
}

export interface Reply extends Turn {
  readonly calls: readonly ToolCall[];
  readonly finish: FinishReason;
  readonly usage: Usage;
  /** In US dollars, if the model's price is known. */
  readonly cost?: number;
}

export const USUAL_TEMPERATURE = 0.3;

/** A model's thinking counts toward it. */
export const USUAL_MAX_TOKENS = 16_384;

/** About what a large image or a page takes. */
const ATTACHMENT_TOKENS = 1600;

export function opening(system: string | undefined, user: string): Message[] {
  return [...system ? [{ role: "system", content: system } as const] : [], { role: "user", content: user }];
}

/** A little high for English. */
export function estimateTokens(messages: readonly Message[]): number {
  return messages.reduce((total, message) => {
    const attached = message.role === "user" ? message.attachments?.length ?? 0 : 0;
    const bytes = message.role === "assistant" ? bytesOf(message) : Buffer.byteLength(message.content);
    return total + Math.floor(bytes * 10 / 33) + 7 + attached * ATTACHMENT_TOKENS;
  }, 0);
}

export function estimateOffers(tools: readonly ToolOffer[] = []): number {
  return tools.length > 0 ? estimateTokens([{ role: "system", content: JSON.stringify(tools) }]) : 0;
}

function bytesOf({ content, calls = [], native }: Turn): number {
  const said = Buffer.byteLength(content + calls.map((call) => call.name + call.arguments).join(""));
  // Signed or encrypted reasoning is much longer than the words that it stands for.
  return Math.max(said, native ? Buffer.byteLength(JSON.stringify(native)) / 2 : 0);
}

/** That of a mock or a script. It is free, and its tokens are estimated, so that budgets still hold. */
export function standInReply(conversation: readonly Message[], content: string, calls: readonly ToolCall[]): Reply {
  const usage = usageOf(estimateTokens(conversation), estimateTokens([{ role: "assistant", content, calls }]));
  return { content, calls, finish: calls.length > 0 ? "tool_calls" : "stop", usage, cost: 0 };
}

/** Whatever a server sends, a count is a whole number that is not negative. */
export function usageOf(prompt: unknown, completion: unknown, total?: unknown): Usage {
  const [prompt_tokens, completion_tokens, stated] = [prompt, completion, total]
    .map((count) => Number.isSafeInteger(count) ? Math.max(0, count as number) : 0);
  return { prompt_tokens, completion_tokens, total_tokens: Math.max(stated, prompt_tokens + completion_tokens) };
}
