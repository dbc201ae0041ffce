import type * as lsp from "vscode-languageserver-protocol";
import { functionIn } from "../../analysis/callees.ts";
import { type Document, type Meaning, placed } from "../../analysis/document.ts";
import { describeCause, type Need, needsOf } from "../../analysis/effects.ts";
import { type Occurrence, occurrenceAt } from "../../analysis/occurrences.ts";
import { showType } from "../../analysis/types/type.ts";
import type { Span } from "../../base/source.ts";
import { BLOCK_KEYS, KNOWN_CAPABILITIES } from "../../catalog/blocks.ts";
import { CAPABILITIES_FOR } from "../../catalog/effects.ts";
import { Cursor } from "./cursor.ts";
import { codeBlock, commentOnField, documentation, escaped, headline } from "./describe.ts";
import { fieldAt } from "./fields.ts";
import type { File } from "./file.ts";
import { meaningAt } from "./navigation.ts";
import type { Workspace } from "./workspace.ts";

export function hover(file: File, offset: number, workspace: Workspace): lsp.Hover | null {
  const { document } = file;
  const part = document.partAt(offset);
  const shown = (span: Span, ...sections: (string | undefined)[]): lsp.Hover | null => {
    const value = sections.filter(Boolean).join("\n\n");
    return value ? { contents: { kind: "markdown", value }, range: file.range(placed(part, span)) } : null;
  };
  const occurrence = occurrenceAt(part, offset);
  const meaning = meaningAt(document, offset, workspace.context);
  if (meaning) {
    // What `agents/` lends is understood in its own file.
    const home = meaning.kind === "builtin" ? document : workspace.homeOf(meaning, document);
    return shown(
      occurrence!.name,
      codeBlock(headline(meaning, workspace.inferenceOf(home))),
      documentation(meaning),
      effects(meaning, home, workspace),
    );
  }
  const field = occurrence && fieldAt(workspace.inferenceOf(document), offset);
  if (field) return shown(occurrence.name, codeBlock(`${field.name}: ${showType(field.type)}`), commentOnField(field));

  const cursor = new Cursor(part, offset);
  const word = occurrence?.name ?? (cursor.string && { ...cursor.string, text: cursor.string.text.slice(1, -1) });
  if (!word) return null;
  const tool = (cursor.namesTool || occurrence?.use?.role === "callee") && workspace.tools.get(word.text);
  if (tool) {
    return shown(word, codeBlock(`tool ${tool.name}(${Object.keys(tool.args).join(", ")})`), escaped(tool.description));
  }
  return shown(
    word,
    lookUp(
      cursor.namesCapability ? KNOWN_CAPABILITIES : isKey(occurrence) ? BLOCK_KEYS[cursor.block ?? ""] : {},
      word.text,
    ),
  );
}

function isKey(occurrence: Occurrence | undefined): boolean {
  return occurrence?.field === "key" && occurrence.parent?.kind !== "record";
}

function lookUp(keys: Readonly<Record<string, string>> | undefined, word: string): string | undefined {
  return keys && Object.hasOwn(keys, word) ? keys[word] : undefined;
}

function effects(named: Meaning, document: Document, { tools }: Workspace): string | undefined {
  const meaning = functionIn(named, document);
  if (!meaning) return undefined;
  if (meaning.kind === "builtin") {
    const { effect, needsNoCapability } = meaning.builtin.entry;
    const capabilities = effect && !needsNoCapability && CAPABILITIES_FOR[effect];
    return effect && `**Effect:** ${effect}${capabilities ? `. An agent needs ${capabilities.join(" or ")}` : ""}`;
  }
  const { needs, unknown } = needsOf(document, meaning.part, meaning.procedure, new Set(tools.keys()));
  const grouped = (label: (need: Need) => string | undefined) =>
    [...Map.groupBy(needs.filter(label), label)].map(([name, group]) =>
      `- ${escaped(`${name}: ${group.map(describeCause).join("; ")}`)}`
    ).join("\n");
  const [kinds, capabilities] = [
    grouped(({ effect }) => effect),
    grouped(({ capabilities }) => capabilities?.join(" or ")),
  ];
  return [
    kinds ? `**Effects**\n\n${kinds}` : `**Effects:** none${unknown.length > 0 ? " that can be seen" : ""}`,
    capabilities && `**Capabilities**\n\n${capabilities}`,
    unknown.length > 0 && `It also calls ${escaped(unknown.join(", "))}, whose effects this file does not show.`,
  ].filter(Boolean).join("\n\n");
}
