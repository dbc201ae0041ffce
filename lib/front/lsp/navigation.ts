import { pathToFileURL } from "node:url";
import * as lsp from "vscode-languageserver-protocol";
import { type Definition, type Meaning, placed } from "../../analysis/document.ts";
import { meaningOf, occurrenceAt, referencesTo } from "../../analysis/occurrences.ts";
import { Cursor } from "./cursor.ts";
import type { File } from "./file.ts";
import type { Workspace } from "./workspace.ts";

export function meaningAt({ document }: Pick<File, "document">, offset: number): Meaning | undefined {
  const part = document.partAt(offset);
  const occurrence = occurrenceAt(part, offset);
  return occurrence && meaningOf(document, part, occurrence);
}

export function isImported({ part }: Definition, { document }: Pick<File, "document">): boolean {
  return part.file !== document.source;
}

/** A name that its file does not define may be a tool's, or come from a file that is loaded before it. */
export function definition(file: File, offset: number, workspace: Workspace): lsp.Location[] {
  const meaning = meaningAt(file, offset);
  if (meaning?.kind === "builtin") return [];
  if (meaning) {
    const home = isImported(meaning, file) ? workspace.fileOf(meaning.part.file) : file;
    return [home.location(placed(meaning.part, meaning.name))];
  }
  const part = file.document.partAt(offset);
  const { module, text = module?.source } = file.document.imports.find((each) => {
    const { start, end } = placed(each.part, each.node.path);
    return start <= offset && offset <= end;
  }) ?? {};
  if (text) return [workspace.fileOf(text).location({ start: 0, end: 0 })];
  const occurrence = occurrenceAt(part, offset);
  const cursor = new Cursor(part, offset);
  const isFree = occurrence?.use !== undefined || occurrence?.parent?.kind === "type";
  const name = isFree ? occurrence.name.text : cursor.namesTool ? cursor.string?.text.slice(1, -1) : undefined;
  if (name === undefined) return [];
  const tool = workspace.tools.get(name);
  if (tool) return [{ uri: pathToFileURL(tool.path).href, range: lsp.Range.create(0, 0, 0, 0) }];
  return workspace.allFiles().flatMap((other) =>
    Object.values(other.document.own).flatMap((names) => names.get(name) ?? []).map(({ part, name }) =>
      other.location(placed(part, name))
    )
  );
}

export function references(file: File, offset: number, withDeclaration: boolean): lsp.Location[] {
  const meaning = meaningAt(file, offset);
  if (!meaning) return [];
  return referencesTo(file.document, meaning)
    .filter(({ occurrence }) => withDeclaration || meaning.kind === "builtin" || occurrence.name !== meaning.name)
    .map(({ part, occurrence }) => file.location(placed(part, occurrence.name)));
}
