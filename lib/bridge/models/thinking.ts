/** Taking `<think>` blocks out of a reply, whole or as it streams. */

import { parse } from "./json.ts";

const [OPEN, CLOSE, FENCE] = ["<think>", "</think>", "```"];

/** After a space or a quotation mark, in the middle of a line, the tag is being spoken of. */
const LONE_CLOSE = /(?<![ `"'])<\/think>|<\/think>(?=\n|$)/;

/** A block opens the reply or a line of it. Elsewhere, or in a code fence, the tag is part of the answer. */
export class ThinkingFilter {
  #held = "";
  #place: "before" | "line start" | "in line" | "thinking" | "after" = "before";
  #isFenced = false;

  /** Gives what is now known to be answer. */
  push(text: string): string {
    let answer = "";
    for (const piece of text.split(/(?<=\n|<\/think>)/)) answer += this.#take(this.#held + piece);
    return answer;
  }

  end(): string {
    return this.#place === "thinking" ? "" : this.#held;
  }

  /** `text` goes no further than the end of a line. */
  #take(text: string): string {
    this.#held = "";
    if (this.#place === "thinking") {
      const at = text.indexOf(CLOSE);
      if (at < 0) return this.#hold(text.slice(-CLOSE.length));
      this.#place = "after";
      return this.#take(text.slice(at + CLOSE.length));
    }
    if (this.#place === "after") text = text.trimStart();
    if (this.#place !== "in line") {
      const start = this.#place === "before" ? text.trimStart() : text;
      if (start.startsWith(OPEN) && !this.#isFenced) {
        this.#place = "thinking";
        return this.#take(start);
      }
      // The length ends the wait on a reply that is nothing but blanks.
      const isUndecided = [OPEN, FENCE].some((mark) => start.length < mark.length && mark.startsWith(start));
      if (isUndecided && text.length < 1000) return this.#hold(text);
      if (start.startsWith(FENCE)) this.#isFenced = !this.#isFenced;
    }
    if (text) this.#place = text.endsWith("\n") ? "line start" : "in line";
    return text;
  }

  #hold(text: string): string {
    this.#held = text;
    return "";
  }
}

export function withoutThinking(reply: string): string {
  if (!reply.includes("think>")) return reply;
  const filter = new ThinkingFilter();
  return filter.push(withOpening(reply)) + filter.end();
}

/** Some chat templates open the block themselves, so that the reply only closes it. */
function withOpening(reply: string): string {
  const at = reply.search(LONE_CLOSE);
  if (at < 0 || parse(reply) !== undefined) return reply;
  const before = reply.slice(0, at);
  const isFenced = before.split(FENCE).length % 2 === 0;
  return before.includes(OPEN) || isFenced ? reply : OPEN + reply.slice(at);
}
