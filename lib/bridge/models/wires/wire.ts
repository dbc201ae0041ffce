/** What a wire format must do. Each only translates: none opens a connection, reads a variable or tries again. */

import type { FinishReason, ToolCall, Usage } from "../../journal/events.ts";
import type { Attachment, Message, ToolOffer } from "../conversation.ts";
import type { Fields } from "../json.ts";

export interface Wire {
  /** Given the path of the base URL. */
  path(base: string): string;
  headers(key: string | undefined): Readonly<Record<string, string | undefined>>;
  body(ask: Ask): object;
  /** What stands for an assistant's turn in a request. */
  turn(turn: OutgoingTurn): object[];
  /** Puts a stream together into the body that would have come whole. `hear` gets the text as it comes. */
  assemble(events: AsyncIterable<Fields>, hear: (text: string) => void): Promise<Fields>;
  read(body: Fields, ask: Ask): WireReply;
}

/** A request with everything decided. */
export interface Ask {
  readonly model: string;
  readonly messages: readonly Outgoing[];
  readonly tools: readonly ToolOffer[];
  readonly maxTokens: number;
  readonly temperature?: number;
  readonly format?: Format;
  readonly stream: boolean;
  /** The parameters that this server is known to refuse. */
  readonly refused: ReadonlySet<string>;
}

export type Format =
  | { readonly type: "json_object" }
  /** Its root is an object. If it is `strict`, it lies within what OpenAI and Anthropic can enforce. */
  | { readonly type: "json_schema"; readonly schema: Fields; readonly strict: boolean };

export type Outgoing = Exclude<Message, { role: "assistant" }> | { readonly role: "assistant" } & OutgoingTurn;

interface OutgoingTurn {
  readonly content: string;
  /** Each has a possible name, and a JSON object for arguments. */
  readonly calls: readonly ToolCall[];
  /** As `read` gave them, if the turn is this model's own. */
  readonly parts?: readonly Fields[];
}

export interface WireReply {
  /** It may still hold `<think>` blocks. */
  readonly text: string;
  readonly calls: readonly { readonly id: unknown; readonly name: unknown; readonly arguments: unknown }[];
  /** The turn as the wire has it, but for each call's id, name and arguments. */
  readonly parts: readonly Fields[];
  readonly finish: FinishReason;
  /** The provider's, if the reply ended in one. */
  readonly error?: unknown;
  readonly usage: Usage;
  /** In US dollars, as OpenRouter states it. */
  readonly billed?: number;
  /** How many of the prompt's tokens were read from a cache, and written to one. */
  readonly cached: { readonly read: unknown; readonly written: unknown };
}

export function dataUrl({ media_type, base64 }: Attachment): string {
  return `data:${media_type};base64,${base64}`;
}

export function isImage({ media_type }: Attachment): boolean {
  return media_type.startsWith("image/");
}

export function bearer(key: string | undefined): Record<string, string | undefined> {
  return { authorization: key && `Bearer ${key}` };
}

/** The parts with the calls put back, each where it stood. */
export function withCalls(
  parts: readonly Fields[],
  type: string,
  calls: readonly ToolCall[],
  write: (call: ToolCall) => object,
): object[] {
  const left = calls.values();
  const placed = parts.flatMap<object>((part) =>
    part.type === type ? [...left.take(1)].map((call) => ({ ...part, ...write(call) })) : part
  );
  return [...placed, ...left.map(write)];
}
