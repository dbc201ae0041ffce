import { Failure } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import { estimateTokens, type Message } from "./conversation.ts";

/** How much of an old result is kept. */
const STUB = 200;

/**
 * A model that no longer sees a call makes it again, so nothing is dropped. Results from before the latest turn are
 * shortened, the oldest first, until the conversation fits.
 */
export function fitted(conversation: readonly Message[], room: number): Message[] {
  const latestTurn = conversation.findLastIndex(({ role }) => role === "assistant");
  let size = estimateTokens(conversation);
  const messages = conversation.map((message, i) => {
    if (size <= room || message.role !== "tool" || i > latestTurn || message.content.length <= 2 * STUB) return message;
    const mark =
      `\n[Shortened to save room. The call was made, and its result had ${message.content.length} characters]`;
    const stub = { ...message, content: shorten(message.content, STUB) + mark };
    size -= estimateTokens([message]) - estimateTokens([stub]);
    return stub;
  });
  if (size <= room) return messages;
  const [has, fits] = [size, room].map((count) => count.toLocaleString("en-US"));
  throw new Failure(
    "limit",
    `The conversation has about ${has} tokens, and the model's context has room for ${fits}`,
    "Begin a new thread, have tools give less, or raise context_tokens for the model",
  );
}
