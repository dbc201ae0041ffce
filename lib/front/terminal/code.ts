/** What the lexer tells of code that is being typed: its colours, its indentation and the call that is open. */

import { Source } from "../../base/source.ts";
import type { Colour, Paint } from "../../base/style.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { codeStart } from "../../session/commands/dispatch.ts";
import { LEADING_WORDS } from "../../syntax/grammar/statements.ts";
import { lex, RESERVED_WORDS, type Token } from "../../syntax/lexer.ts";
import type { Highlight } from "./mode.ts";

const INDENT = "  ";

/** These are names too, so they count as keywords only where a name would make no sense. */
const LEADING: ReadonlySet<string> = new Set([...LEADING_WORDS, "fn", "with", "input", "output", "steps", "finally"]);
const INNER: ReadonlySet<string> = new Set(["and", "or", "from", "as", "match"]);

export function highlight(text: string): Highlight[] {
  const start = codeStart(text) ?? text.length;
  const command = /^\s*:\S*/.exec(text)?.[0];
  const { tokens, comments, unterminatedAt } = lex(new Source("", text.slice(start)));
  const end = unterminatedAt ?? Infinity;
  const spans: Highlight[] = [
    ...tokens.flatMap((token, i) => {
      const colour = colourOf(token, tokens[i - 1], tokens[i + 1]);
      return colour ? { start: token.start, end: token.end, colour } : [];
    }),
    ...comments.map((span) => ({ ...span, colour: "dim" as const })),
  ].filter((span) => span.start < end).sort((a, b) => a.start - b.start);
  if (end < text.length) {
    spans.push({ start: end, end: text.length - start, colour: text[start + end] === "/" ? "dim" : "green" });
  }
  return [
    ...command ? [{ start: 0, end: command.length, colour: "bold" as const }] : [],
    ...spans.map((span) => ({ ...span, start: span.start + start, end: span.end + start })),
  ];
}

/** Literals have the colours that their values are shown in. */
function colourOf(
  { kind, text, scalar, startsLine }: Token,
  previous: Token | undefined,
  next: Token,
): Colour | undefined {
  if (scalar?.type === "string" || kind.startsWith("template")) return "green";
  if (scalar) return scalar.type === "boolean" || scalar.type === "null" ? "magenta" : "yellow";
  if (kind === "secret") return "red";
  const isField = previous?.kind === "." || previous?.kind === "?.";
  if ((RESERVED_WORDS as readonly string[]).includes(kind)) return isField ? undefined : "magenta";
  if (kind !== "name") return undefined;
  const beginsMore = ["name", "literal", "{", "not", "!"].includes(next.kind) && !next.startsLine;
  const leads = startsLine || ["{", "}", ";", ","].includes(previous!.kind);
  if (beginsMore && !isField && (INNER.has(text) || (leads && LEADING.has(text)))) return "magenta";
  return next.kind !== "(" ? undefined : BUILTINS.has(text) ? "cyan" : "blue";
}

/** Of a printable text. */
export function paintCode(text: string, paint: Paint): string {
  let [painted, at] = ["", 0];
  for (const { start, end, colour } of highlight(text)) {
    painted += text.slice(at, start) + paint(colour, text.slice(start, at = end));
  }
  return painted + text.slice(at);
}

/** One step in from the line of the bracket that is open. Inside a text, the spaces would be part of it. */
export function indentAfter(before: string, line: string): string | undefined {
  const source = new Source("", before);
  const { tokens, reopening } = lex(source);
  if (reopening !== "") return undefined;
  const open = tokens[openBracket(tokens)];
  if (!open) return "";
  const [margin] = /^[ \t]*/.exec(source.slice(source.lineAround(open.start)))!;
  return /^[)\]}]/.test(line) ? margin : margin + INDENT;
}

/** Where the name ends whose arguments are being typed. */
export function calleeEnd(before: string): number | undefined {
  const { tokens } = lex(new Source("", before));
  const at = openBracket(tokens);
  const isDeclared = ["function", "fn", "agent"].includes(tokens[at - 2]?.text);
  return tokens[at]?.kind === "(" && tokens[at - 1]?.kind === "name" && !isDeclared ? tokens[at - 1].end : undefined;
}

function openBracket(tokens: readonly Token[]): number {
  return tokens.findLastIndex(({ kind, partner }) => partner < 0 && (kind === "(" || kind === "[" || kind === "{"));
}
