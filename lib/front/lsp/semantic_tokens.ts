/** Highlighting. It covers every token, so an editor needs no grammar of its own. */

import type * as lsp from "vscode-languageserver-protocol";
import { type Document, type Meaning, placed } from "../../analysis/document.ts";
import { meaningOf, type Occurrence, occurrencesIn } from "../../analysis/occurrences.ts";
import type { Part } from "../../analysis/unit.ts";
import type { Span } from "../../base/source.ts";
import { LEADING_WORDS } from "../../syntax/grammar/statements.ts";
import type { Token } from "../../syntax/lexer.ts";
import { isText } from "./cursor.ts";
import type { File } from "./file.ts";

const TYPES = [
  ...["keyword", "comment", "string", "number", "operator", "macro"],
  ...["variable", "parameter", "property", "function", "method", "class", "type", "namespace", "enumMember"],
] as const;

export const LEGEND: lsp.SemanticTokensLegend = {
  tokenTypes: [...TYPES],
  tokenModifiers: ["declaration", "defaultLibrary"],
};

const [DECLARATION, DEFAULT_LIBRARY] = [1, 2];

type Type = typeof TYPES[number];

interface Highlight extends Span {
  readonly type: Type;
  readonly modifiers?: number;
}

const BY_MEANING: Readonly<Record<Meaning["kind"], Type>> = {
  variable: "variable",
  parameter: "parameter",
  function: "function",
  builtin: "function",
  behavior: "method",
  agent: "class",
  type: "type",
  block: "namespace",
};

/** These are keywords wherever the tree does not have them as names. */
const CONTEXTUAL: ReadonlySet<string> = new Set([
  ...LEADING_WORDS,
  ...["fn", "with", "input", "output", "steps", "capability", "capabilities", "allow", "deny", "audit"],
  ...["and", "or", "finally", "from", "as"],
]);

export function semanticTokens(file: File): lsp.SemanticTokens {
  const { document } = file;
  const data: number[] = [];
  let previous = { line: 0, character: 0 };
  for (const part of document.parts) {
    for (const { type, modifiers = 0, ...span } of highlights(document, part)) {
      const { start, end } = placed(part, span);
      // Not every editor takes a token of several lines.
      for (const { 0: line, index } of document.source.slice({ start, end }).matchAll(/[^\r\n]+/g)) {
        const at = file.text.positionAt(start + index);
        const column = at.character - (at.line === previous.line ? previous.character : 0);
        data.push(at.line - previous.line, column, line.length, TYPES.indexOf(type), modifiers);
        previous = at;
      }
    }
  }
  return { data };
}

function highlights(document: Document, part: Part): Highlight[] {
  const { tokens, comments } = part.unit.program;
  const names = new Map(
    part.unit.fact(occurrencesIn).filter(({ name }) => name.end > name.start).map((each) => [each.name.start, each]),
  );
  const found = tokens.flatMap((token, i): Highlight | [] => {
    const { start, end } = token;
    const occurrence = names.get(start);
    if (!occurrence) {
      const type = lexicalType(token, tokens[i + 1]);
      return type ? { start, end, type } : [];
    }
    const meaning = meaningOf(document, part, occurrence);
    if (!meaning) {
      return { start, end, type: isEnumValue(occurrence, document) ? "enumMember" : positionalType(occurrence) };
    }
    const modifiers = meaning.kind === "builtin" ? DEFAULT_LIBRARY : meaning.name === occurrence.name ? DECLARATION : 0;
    return { start, end, type: BY_MEANING[meaning.kind], modifiers };
  });
  return [...found, ...comments.map((span) => ({ ...span, type: "comment" } as const))].sort((a, b) =>
    a.start - b.start
  );
}

function lexicalType(token: Token, next: Token | undefined): Type | undefined {
  const { kind, text, scalar } = token;
  if (isText(token)) return "string";
  if (kind === "name") return CONTEXTUAL.has(text) ? "keyword" : next?.kind === "(" ? "function" : "variable";
  if (scalar) return /^\d/.test(text) ? "number" : "keyword";
  if (kind === "secret") return "macro";
  if (kind === "invalid" || kind === "end") return text.startsWith("/*") ? "comment" : undefined;
  return /^[a-z]/.test(kind) ? "keyword" : /^[-+*/%<>=!?&|]|^\.\./.test(kind) ? "operator" : undefined;
}

function isEnumValue({ parent, field }: Occurrence, { globals }: Document): boolean {
  const owner = parent?.kind === "member" && field === "field" && parent.object;
  return field === "cases" || (owner && owner.kind === "name" && globals.types.get(owner.text)?.node?.kind === "enum");
}

/** Of a name that the file does not define. */
function positionalType({ parent, field, use }: Occurrence): Type {
  if (use) return use.role === "callee" || use.role === "method" ? "function" : "variable";
  if (parent?.kind === "section") return field === "key" ? "keyword" : "namespace";
  if (parent?.kind === "policy") return "namespace";
  if (parent?.kind === "type" || parent?.kind === "variant" || field === "type") return "type";
  if (field === "callee") return "function";
  return field === "key" || field === "field" || field === "name" ? "property" : "variable";
}
