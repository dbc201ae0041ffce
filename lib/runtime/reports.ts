/** Making what the code of a run reports fit to be shown and kept. */

import { counted } from "../base/text.ts";
import type { EventReport } from "../eval/events.ts";

/** Of a prompt, a tool's arguments or a result. A run keeps its latest events, and must not keep all it has read. */
const LONGEST_TEXT = 64 * 1024;

/** Of one message, however many share the room. */
const SHORTEST_SHARE = 2 * 1024;

/** A text is masked before it is cut, since half of a secret would not be recognised. */
export function maskedReport(report: EventReport, mask: (text: string) => string): EventReport {
  const { detail, error, target, arguments: args, result, messages, grounds } = report;
  return {
    ...report,
    detail: mask(detail),
    error: error && abridged(mask(error)),
    ...target !== undefined && { target: mask(target) },
    ...args !== undefined && { arguments: abridged(mask(args)) },
    ...result !== undefined && { result: abridged(mask(result)) },
    ...messages && {
      messages: messages.map(({ role, content }) => (
        { role, content: abridged(mask(content), Math.max(SHORTEST_SHARE, LONGEST_TEXT / messages.length)) }
      )),
    },
    ...grounds && {
      grounds: {
        ...grounds,
        cause: mask(grounds.cause),
        rules: grounds.rules.map(({ place, effect, text }) => ({ place, effect, text: mask(text) })),
      },
    },
  };
}

/** The middle goes, since a prompt often ends in its question. */
export function abridged(text: string, length: number = LONGEST_TEXT): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2);
  const gap = `\n[${counted(text.length - 2 * half, "character")} left out]\n`;
  // A slice would keep the whole text alive.
  return structuredClone(text.slice(0, half) + gap + text.slice(-half)).toWellFormed();
}

/** About how many characters it takes to keep. */
export function sizeOf({ detail, error = "", arguments: args = "", result = "", messages = [] }: EventReport): number {
  return messages.reduce((size, { content }) => size + content.length, detail.length + error.length) +
    args.length + result.length;
}
