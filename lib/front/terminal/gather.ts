/**
 * Where one input ends and the next begins, in lines that are typed, pasted or piped.
 *
 * The parser has the last word: an input goes on while it is incomplete. Two things are added. A complete input goes on
 * if the next line has already arrived and can only continue it, as `else` does. And a broken input keeps the indented
 * lines that arrived with it, which would otherwise run one by one, out of the `if` or the function that they are in.
 */

import { MAX_SOURCE_BYTES } from "../../base/limits.ts";
import { Source } from "../../base/source.ts";
import { isCommand } from "../../session/commands/dispatch.ts";
import { lex } from "../../syntax/lexer.ts";
import { parse, type Program } from "../../syntax/parse.ts";

/** The user has pressed Ctrl-C, to give up what has been typed. */
export const ABANDONED: unique symbol = Symbol("abandoned");

export interface Lines {
  /** Without its line break. Undefined at the end. */
  next(continuing: boolean): Promise<string | typeof ABANDONED | undefined>;
  /** The next line of code, if it has already arrived. */
  peek(): Promise<string | undefined>;
}

const CONTINUATION =
  /^\s*(?:(?:else|catch|in|not +in)\b|finally *\{|(?:and|or) +(?![-+*/%=]?=|[-+*/%?<>.] )\S|[.?+*%<>]|\/(?![/*])|&&|\|\||[=!]=|: )/;

/** Stricter than at the start of an input, since the second half of a `?:` can begin a line too. */
const INTERRUPTING_COMMAND = /^:[a-z]/;

/** Only its closing bracket ends a longer input. Parsing it as it grows is costly, and a limit is no reason to end it. */
const LONGEST_REPARSED = 2 ** 20;

export async function* gather(lines: Lines): AsyncGenerator<string> {
  let draft = new Draft();
  for (let line; (line = await lines.next(draft.text !== "")) !== undefined;) {
    if (line === ABANDONED) {
      draft = new Draft();
      continue;
    }
    if (draft.text !== "" && !draft.inQuotes && INTERRUPTING_COMMAND.test(line)) {
      yield draft.text;
      draft = new Draft();
    }
    if (draft.text === "" && line.trim() === "") continue;
    if (draft.text === "" && isCommand(line)) yield line;
    else if (draft.add(line).endsBefore(await lines.peek())) {
      yield draft.text;
      draft = new Draft();
    }
  }
  if (draft.text !== "") yield draft.text;
}

/** An input so far. It follows brackets line by line, so that a long one is not parsed again for each. */
class Draft {
  text = "";
  #depth = 0;
  /** The opening of a string, template or comment that runs on. */
  #opening = "";
  #endsInOperator = false;
  #parsedLength = 0;

  get inQuotes(): boolean {
    return this.#opening !== "";
  }

  add(line: string): this {
    // What is kept is enough to be refused as too large.
    if (this.text.length <= MAX_SOURCE_BYTES) this.text += this.text === "" ? line : `\n${line}`;
    const source = new Source("", `${this.#opening}\n${line.slice(0, MAX_SOURCE_BYTES)}`);
    const { tokens: all, reopening, hasTooManyTokens } = lex(source);
    // What such a line leaves open is not known, so only the indented lines after it stay with it.
    if (hasTooManyTokens || line.length > MAX_SOURCE_BYTES) return (this.#endsInOperator = true), this;
    const tokens = all.filter(({ end }) => end > this.#opening.length);
    for (const { kind } of tokens) this.#depth += Number(/^[([{]$/.test(kind)) - Number(/^[)\]}]$/.test(kind));
    this.#opening = reopening;
    if (tokens.length > 1) this.#endsInOperator = /^(?:[-+*/%.]|&&|\|\||\?[?.]|and|or)$/.test(tokens.at(-2)!.text);
    return this;
  }

  endsBefore(next: string | undefined): boolean {
    if (this.text.length > LONGEST_REPARSED && (this.#depth > 0 || this.inQuotes)) return false;
    if (this.inQuotes) return next === undefined && this.#status() === "invalid";
    if (next === undefined) return this.#status() !== "incomplete";
    if (CONTINUATION.test(next)) return false;
    if (this.#depth <= 0 && !this.#endsInOperator) return this.#status() !== "incomplete";
    const hasGrown = this.text.length > 1.1 * this.#parsedLength || this.text.length < 4096;
    return !/^[\s)\]}]/.test(next) && hasGrown && this.#status() === "invalid";
  }

  #status(): Program["status"] {
    this.#parsedLength = this.text.length;
    return parse(new Source("", this.text)).status;
  }
}
