/** Statements need no separator, so what was meant as one can be read as two. */

import type { Source } from "../../base/source.ts";
import { prefixHint } from "../../syntax/literals.ts";
import type * as tree from "../../syntax/tree.ts";
import { after, fixBy, type Suspect, suspect } from "./suspect.ts";

const VALUES: readonly string[] = [
  ...["name", "literal", "template", "secret", "member", "index", "slice", "chain"],
  ...["binary", "unary", "conditional"],
];

const QUOTES = '"`';

export function brokenStatements({ statements }: tree.Block, source: Source): Suspect[] {
  return statements.slice(1).flatMap((second, i) =>
    broken(statements[i], second, source, i + 2 < statements.length) ?? []
  );
}

function broken(
  first: tree.Statement,
  second: tree.Statement,
  { text }: Source,
  isDropped: boolean,
): Suspect | undefined {
  const isValue = VALUES.includes(second.kind);
  const endsInText = QUOTES.includes(text[first.end - 1]);
  const gap = text.slice(first.end, second.start);
  if (gap.includes(";")) return undefined;
  const join = fixBy('Join them with "+"', after(first), gap === "" ? " + " : " +");

  if (/^[ \t]*$/.test(gap)) {
    if (text[first.end - 1] === "}" || !(isValue || (endsInText && second.kind === "call"))) return undefined;
    if (gap === "" && /\b[fr]["`]$/.test(text.slice(Math.max(0, second.start - 2), second.start + 1))) {
      const hint = prefixHint(text[second.start - 1]);
      return suspect("value", second, { message: "A string has no prefix", hint });
    }
    const hint = 'Put an operator such as "+" between them, or ";" if they are two statements';
    return suspect("value", second, { message: "Two values stand side by side", hint }, join);
  }
  if (/[^\s]/.test(gap)) return undefined;
  if (endsInText && QUOTES.includes(text[second.start]) && isValue && (isDropped || first.kind === "return")) {
    const advice = { message: "This text is not joined to the one before it", hint: 'End the line before with "+"' };
    return suspect("value", second, advice, join);
  }
  return undefined;
}
