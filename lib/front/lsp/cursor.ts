/** Where a cursor stands, told from tokens alone, since the statement that is being typed seldom parses. */

import type { Part } from "../../analysis/unit.ts";
import { BLOCK_KEYS } from "../../catalog/blocks.ts";
import { isWordToken } from "../../syntax/grammar/combinators.ts";
import type { Token } from "../../syntax/lexer.ts";

/** The heads of the lists in which a name has a type. */
const DECLARES_NAMES = /\b(?:(?:function|fn|agent) \S+ \(|(?:struct \S+|type \S+ =|input|output) \{)$/;

export class Cursor {
  /** Those before the cursor, without the word or string that it is in. */
  readonly before: readonly Token[];
  /** The word that it is in, or at the end of. */
  readonly word?: Token;
  /** The string that it is in, which may lack its closing quote. */
  readonly string?: Token;
  readonly inComment: boolean;
  /** Whether only space stands before it, or before its word, on its line. */
  readonly startsLine: boolean;
  /** Indices of the brackets around it, innermost last. */
  readonly openers: readonly number[];

  constructor({ unit: { program: { source, tokens, comments } }, start: base }: Part, absolute: number) {
    const offset = absolute - base;
    const before = tokens.filter(({ kind, start }) => start < offset && kind !== "end");
    const last = before.at(-1);
    if (last && isText(last) && (offset < last.end || last.kind === "invalid")) this.string = before.pop();
    else if (last && offset <= last.end && isWordToken(last)) this.word = before.pop();
    this.before = before;
    this.inComment = comments.some((span) =>
      span.start < offset && (offset < span.end || (offset === span.end && !source.slice(span).startsWith("/*")))
    );
    this.startsLine = before.length === 0 ||
      /[\r\n]/.test(source.slice({ start: before.at(-1)!.end, end: this.word?.start ?? offset }));

    const openers: number[] = [];
    before.forEach(({ kind, partner }, i) => {
      if (kind === "(" || kind === "[" || kind === "{" || kind === "template head") openers.push(i);
      else if (partner >= 0) openers.length = openers.indexOf(partner);
    });
    this.openers = openers;
  }

  /** The last few tokens before an index, on one line, with `""` for each string. */
  textBefore(index: number = this.before.length): string {
    return this.before.slice(Math.max(0, index - 6), index).map(({ text, scalar }) =>
      scalar?.type === "string" ? '""' : text
    ).join(" ");
  }

  get namesTool(): boolean {
    return /\b(?:tool_call|mock_tool) \($/.test(this.textBefore());
  }

  get namesCapability(): boolean {
    const opener = this.openers.at(-1);
    const head = opener === undefined ? "" : this.textBefore(opener + 1);
    return /\brequire capability$/.test(this.textBefore()) || /\bcapabilit(?:y|ies) (?:[:=] )?[[(]$/.test(head);
  }

  /** The key of the setting whose value it is at. */
  get key(): string | undefined {
    const { before, block } = this;
    const isSeparated = /[:=]$/.test(this.textBefore());
    const at = before.length - (isSeparated ? 2 : 1);
    if (!block || before[at]?.kind !== "name" || !Object.hasOwn(BLOCK_KEYS[block], before[at].text)) return undefined;
    // In `agent path`, the second word is a value.
    const isBare = !this.startsLine && block !== "agent" && (before[at].startsLine || before[at - 1].kind !== "name");
    return isSeparated || isBare ? before[at].text : undefined;
  }

  /** Whether it is where the type of a parameter, a field or a variable goes, or a part of that type. */
  get namesType(): boolean {
    const { before } = this;
    let at = before.length - 1;
    // Out of the brackets of `map<string, list<`.
    for (let back = at, depth = 0; /^(?:[<>,?]|name)$/.test(before[back]?.kind); back--) {
      depth += Number(before[back].kind === ">") - Number(before[back].kind === "<");
      if (depth < 0 && /[<,]$/.test(this.textBefore())) [at, depth] = [back - 2, 0];
    }
    if (/->$|\blet \S+ :$|\btype \S+ =$/.test(this.textBefore(at + 1))) return true;
    const opener = this.openers.at(-1);
    return before[at]?.kind === ":" && opener !== undefined && DECLARES_NAMES.test(this.textBefore(opener + 1));
  }

  /** The kind of block of settings that it stands directly in. The attributes of a `with` count as one. */
  get block(): string | undefined {
    const { before } = this;
    const opener = this.openers.at(-1);
    if (opener === undefined || before[opener].kind !== "{") return undefined;
    const head = headBefore(before, opener);
    const kind = Object.hasOwn(BLOCK_KEYS, head) && head !== "with" ? head : undefined;
    return kind === "agent" && headBefore(before, before.length) === "with" ? "with" : kind;
  }
}

/** A string or a piece of a template, closed or not. */
export function isText({ kind, text }: Token): boolean {
  return /^["`]/.test(text) || (text.startsWith("}") && kind !== "}");
}

/** The first word of the head that ends before an index. */
function headBefore(tokens: readonly Token[], end: number): string {
  let at = end - 1;
  for (; at > 0; at--) {
    const { kind, partner } = tokens[at];
    if (kind === ")" || kind === "]") at = partner > 0 ? partner : at;
    else if (
      ["{", "}", ";"].includes(tokens[at - 1].kind) ||
      (tokens[at].startsLine && kind === "name" && tokens[at - 1].kind !== ",")
    ) break;
  }
  return tokens[at]?.text ?? "";
}
