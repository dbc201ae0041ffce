/**
 * Where one input ends and the next begins, in lines that are typed, pasted or piped.
 *
 * The parser has the last word: an input goes on while it is incomplete. Two things are added. A complete input goes on
 * if the next line has already arrived and can only continue it, as `else` does. And a broken input keeps the indented
 * lines that arrived with it, which would otherwise run one by one, out of the `if` or the function that they are in.
 */

import { MAX_SOURCE_BYTES } from "../../base/limits.ts";
import { Source } from "../../base/source.ts";
import { askedAbout, codeStart, isCommand } from "../../session/commands/dispatch.ts";
import { lex } from "../../syntax/lexer.ts";
import { parse, type Program } from "../../syntax/parse.ts";
import { isDeclaration, isLet } from "../../syntax/tree.ts";

export interface Lines {
  /** Without its line break. Undefined at the end. `continuing` says that an input has been begun. */
  next(continuing: boolean): Promise<string | undefined>;
  /** The next line of code, if it has already arrived. */
  peek(): Promise<string | undefined>;
}

const CONTINUATION =
  /^\s*(?:(?:else|catch|in|not +in)\b|finally *\{|(?:and|or) +(?![-+*/%=]?=|[-+*/%?<>.] )\S|[.?+*%<>]|\/(?![/*])|&&|\|\||[=!]=|: )/;

/** Stricter than at the start of an input, since the second half of a `?:` can begin a line too. */
const INTERRUPTING_COMMAND = /^:[a-z]/;

/** Only its closing bracket ends a longer input. Parsing it as it grows is costly, and a limit is no reason to end it. */
const LONGEST_REPARSED = 2 ** 20;

const LONGEST_QUESTION = 500;

export async function* gather(lines: Lines): AsyncGenerator<string> {
  let draft = new Draft();
  for (let line; (line = await lines.next(draft.text !== "")) !== undefined;) {
    if (draft.text !== "" && !draft.inQuotes && INTERRUPTING_COMMAND.test(line)) {
      yield draft.text;
      draft = new Draft();
    }
    if (draft.text === "" && line.trim() === "") continue;
    if (draft.text === "" && codeStart(line) === undefined) yield line;
    else if (draft.add(line).endsBefore(await lines.peek())) {
      yield draft.text;
      draft = new Draft();
    }
  }
  if (draft.text !== "") yield draft.text;
}

/** Whether Enter ends a text that is being edited. `next` is as `peek` gives it. */
export function isComplete(text: string, next: string | undefined): boolean {
  const last = aroundCommands(text).at(-1);
  if (last === undefined || codeStart(last) === undefined) return true;
  const draft = new Draft().add(last);
  // A slip inside a block can still be mended, so it does not end the block.
  return !(next === undefined && last.includes("\n") && draft.isOpen) && draft.endsBefore(next);
}

/** Those of a text that was entered at once. Each command is one, and each statement ends one, so its value is shown. */
export function inputsIn(text: string): string[] {
  return aroundCommands(text).flatMap((part) => isCommand(part) || !part.includes("\n") ? part : afterStatements(part));
}

function afterStatements(code: string): string[] {
  const source = new Source("", code);
  const { status, items } = parse(source);
  // A top-level policy or block is for the agents of its input, and must not be parted from any.
  if (status !== "complete" || items.some(({ kind }) => kind === "policy" || kind === "section")) return [code];
  const cuts = items.slice(0, -1).flatMap((item, i) => {
    const { end } = source.lineAround(item.end);
    const endsLine = end < items[i + 1].start && /^[\s;]*(?:#|\/\/|$)/.test(code.slice(item.end, end));
    return endsLine && !isDeclaration(item) && !isLet(item) ? end + 1 : [];
  });
  return [0, ...cuts].map((start, i) => code.slice(start, cuts[i]).trimEnd());
}

export function aroundCommands(text: string): string[] {
  if (!/^:[a-z]/m.test(text) && !isCommand(text)) return text.trim() === "" ? [] : [text];
  const drafts: Draft[] = [];
  for (const line of text.split("\n")) {
    const draft = drafts.at(-1);
    const isOver = !draft || codeStart(draft.text) === undefined || (isCommand(draft.text) && draft.endsBefore(line));
    if (isOver || (!draft.inQuotes && INTERRUPTING_COMMAND.test(line))) drafts.push(new Draft());
    drafts.at(-1)!.add(line);
  }
  return drafts.map(({ text }) => text).filter((input) => input.trim() !== "");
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

  get isOpen(): boolean {
    return this.#depth > 0;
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
    // `ready?` asks about the name, unless the two values of a `?:` follow.
    if (this.text.length < LONGEST_QUESTION && askedAbout(this.text)) {
      return next === undefined || !(/^\s/.test(next) || statusOf(`${this.text} ${next}`) === "complete");
    }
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
    return statusOf(this.text.slice(codeStart(this.text)));
  }
}

function statusOf(code: string): Program["status"] {
  return parse(new Source("", code)).status;
}
