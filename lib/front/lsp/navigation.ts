import { pathToFileURL } from "node:url";
import * as lsp from "vscode-languageserver-protocol";
import { type Document, locationOf, type Meaning, placed } from "../../analysis/document.ts";
import { occurrenceAt } from "../../analysis/occurrences.ts";
import { Cursor } from "./cursor.ts";
import { fieldAt } from "./fields.ts";
import type { File } from "./file.ts";
import { type Lending, meaningAcross, referencesTo } from "./references.ts";
import type { Workspace } from "./workspace.ts";

export function meaningAt(document: Document, offset: number, lending: Lending): Meaning | undefined {
  const part = document.partAt(offset);
  const occurrence = occurrenceAt(part, offset);
  return occurrence && meaningAcross({ document, part, occurrence }, lending);
}

/** A name that its file does not define may be a tool's, or come from a file that is loaded before it. */
export function definition({ document }: File, offset: number, workspace: Workspace): lsp.Location[] {
  const meaning = meaningAt(document, offset, workspace.context);
  if (meaning?.kind === "builtin") return [];
  const place = meaning ?? fieldAt(workspace.inferenceOf(document), offset)?.origin;
  if (place) return [workspace.locate(locationOf(place.part, place.name))];
  const part = document.partAt(offset);
  const { module, text = module?.source } = document.imports.find((each) => {
    const { start, end } = placed(each.part, each.node.path);
    return start <= offset && offset <= end;
  }) ?? {};
  if (text) return [workspace.locate({ source: text, span: { start: 0, end: 0 } })];
  const occurrence = occurrenceAt(part, offset);
  const cursor = new Cursor(part, offset);
  const isFree = occurrence?.use !== undefined || occurrence?.parent?.kind === "type";
  const name = isFree ? occurrence.name.text : cursor.namesTool ? cursor.string?.text.slice(1, -1) : undefined;
  if (name === undefined) return [];
  const tool = workspace.tools.get(name);
  if (tool) return [{ uri: pathToFileURL(tool.path).href, range: lsp.Range.create(0, 0, 0, 0) }];
  return workspace.documents().flatMap(({ own }) => Object.values(own).flatMap((names) => names.get(name) ?? []))
    .map(({ part, name }) => workspace.locate(locationOf(part, name)));
}

export function references(file: File, offset: number, workspace: Workspace, withDeclaration: boolean): lsp.Location[] {
  const meaning = meaningAt(file.document, offset, workspace.context);
  if (!meaning) return [];
  return referencesTo(meaning, workspace.documents(), workspace.context)
    .filter(({ occurrence }) => withDeclaration || meaning.kind === "builtin" || occurrence.name !== meaning.name)
    .map(({ part, occurrence }) => workspace.locate(locationOf(part, occurrence.name)));
}

export function highlights(file: File, offset: number, { context }: Workspace): lsp.DocumentHighlight[] {
  const meaning = meaningAt(file.document, offset, context);
  return (meaning ? referencesTo(meaning, [file.document], context) : [])
    .map(({ part, occurrence }) => ({ range: file.range(placed(part, occurrence.name)) }));
}
