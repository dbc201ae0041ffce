/** A file's shape: its symbols, and the parts that fold. */

import * as lsp from "vscode-languageserver-protocol";
import { placed } from "../../analysis/document.ts";
import type { Part } from "../../analysis/unit.ts";
import type { Span } from "../../base/source.ts";
import * as tree from "../../syntax/tree.ts";
import { flattened } from "./client.ts";
import type { File } from "./file.ts";
import type { Workspace } from "./workspace.ts";

const MOST_WORKSPACE_SYMBOLS = 1000;

const KINDS: Readonly<Partial<Record<(tree.Item | tree.AgentMember)["kind"], lsp.SymbolKind>>> = {
  agent: lsp.SymbolKind.Class,
  behavior: lsp.SymbolKind.Method,
  function: lsp.SymbolKind.Function,
  struct: lsp.SymbolKind.Struct,
  alias: lsp.SymbolKind.TypeParameter,
  enum: lsp.SymbolKind.Enum,
  import: lsp.SymbolKind.Module,
  policy: lsp.SymbolKind.Interface,
  section: lsp.SymbolKind.Namespace,
  test: lsp.SymbolKind.Event,
  let: lsp.SymbolKind.Variable,
};

export function documentSymbols(file: File): lsp.DocumentSymbol[] {
  function symbolsOf(nodes: readonly (tree.Item | tree.AgentMember)[], part: Part): lsp.DocumentSymbol[] {
    const symbol = (kind: lsp.SymbolKind, name: tree.Name, whole: Span): lsp.DocumentSymbol => (
      { name: name.text, kind, range: file.range(placed(part, whole)), selectionRange: file.range(placed(part, name)) }
    );
    return nodes.flatMap((node) => {
      if (node.kind === "unpack") {
        return tree.namesLetBy(node).map((name) => symbol(lsp.SymbolKind.Variable, name, node));
      }
      const kind = KINDS[node.kind];
      const name = nameOf(node);
      if (!kind || !name) return [];
      const children = node.kind === "struct"
        ? node.fields.map(({ name, type }) =>
          symbol(lsp.SymbolKind.Field, name, { start: name.start, end: (type ?? name).end })
        )
        : node.kind === "enum"
        ? node.cases.map((each) => symbol(lsp.SymbolKind.EnumMember, asName(each, '""'), each))
        : symbolsOf("members" in node ? node.members : [], part);
      return { ...symbol(kind, name, node), detail: node.kind === "section" ? node.key.text : node.kind, children };
    });
  }
  return file.document.parts.flatMap((part) => symbolsOf(part.unit.program.items, part));
}

function nameOf(node: tree.Item | tree.AgentMember): tree.Name | undefined {
  if (node.kind === "test") return asName(node.title, "test");
  if (node.kind === "import") return node.variable ?? asName(node.path, "import");
  return node.kind === "section" ? node.name ?? node.key : "name" in node ? node.name : undefined;
}

/** The protocol allows no blank name. */
function asName(word: tree.Name | tree.Literal, ifBlank: string): tree.Name {
  return { kind: "name", text: tree.wordOf(word)!.trim() || ifBlank, start: word.start, end: word.end };
}

/** Those that have the query's letters in order. */
export function workspaceSymbols(workspace: Workspace, query: string): lsp.SymbolInformation[] {
  const letters = [...query.toLowerCase()];
  const matches = (name: string) =>
    [...name.toLowerCase()].reduce((found, letter) => found + Number(letter === letters[found]), 0) === letters.length;
  return workspace.documents().values().flatMap(({ source }) => {
    const file = workspace.fileOf(source);
    return flattened(file.uri, documentSymbols(file).filter(({ detail }) => detail !== "import"), "selectionRange");
  }).filter(({ name }) => matches(name)).take(MOST_WORKSPACE_SYMBOLS).toArray();
}

export function foldingRanges(file: File): lsp.FoldingRange[] {
  const ranges: lsp.FoldingRange[] = [];
  for (const { unit: { program: { source, tokens, comments } }, start: base } of file.document.parts) {
    const lineOf = (offset: number) => file.text.positionAt(base + offset).line;
    for (const [i, { partner, start }] of tokens.entries()) {
      // The line of the closing bracket stays in sight, as it may go on with `else`.
      if (partner > i) ranges.push({ startLine: lineOf(start), endLine: lineOf(tokens[partner].start) - 1 });
    }
    for (const { start, end } of comments) {
      if (source.slice({ start: source.lineAround(start).start, end: start }).trim() !== "") continue;
      const last = ranges.at(-1);
      if (last?.kind === "comment" && last.endLine === lineOf(start) - 1) last.endLine = lineOf(end);
      else ranges.push({ startLine: lineOf(start), endLine: lineOf(end), kind: "comment" });
    }
  }
  return ranges.filter(({ startLine, endLine }) => endLine > startLine).sort((a, b) => a.startLine - b.startLine);
}
