/** Renaming, in every file. It is tried out first, and refused unless every name is known to keep its meaning. */

import * as lsp from "vscode-languageserver-protocol";
import { type Definition, type Document, placed } from "../../analysis/document.ts";
import { occurrenceAt, occurrencesIn, renaming } from "../../analysis/occurrences.ts";
import { isBuiltInType } from "../../analysis/type_names.ts";
import type { Part } from "../../analysis/unit.ts";
import type { Edit } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { lex } from "../../syntax/lexer.ts";
import type { File } from "./file.ts";
import { meaningAt } from "./navigation.ts";
import { inSightOf, type Lending, meaningAcross, referencesTo } from "./references.ts";
import { renameHazard } from "./rename_hazards.ts";
import type { Workspace } from "./workspace.ts";

/** The files that a rename bears on, before it or after it. */
interface AffectedFiles {
  readonly documents: readonly Document[];
  readonly lending: Lending;
}

function refusal(message: string): Error {
  return new lsp.ResponseError(lsp.LSPErrorCodes.RequestFailed, message);
}

function renameable({ document }: File, offset: number, { context }: Workspace): Definition | undefined {
  const meaning = meaningAt(document, offset, context);
  if (meaning?.kind === "builtin") throw refusal("A builtin cannot be renamed");
  if (meaning && meaning.name.end === meaning.name.start) {
    throw refusal(`Every ${meaning.binding!.owner.kind} has ${cite(meaning.name.text)}, so it cannot be renamed`);
  }
  if (meaning && /(?:^|\/)node_modules\//.test(meaning.part.file.name) && meaning.part.file !== document.source) {
    if (writtenAt(document, offset) === meaning.name.text) throw refusal("What a package declares cannot be renamed");
  }
  return meaning;
}

/** An imported name may differ from the declared one. */
function writtenAt(document: Document, offset: number): string {
  return occurrenceAt(document.partAt(offset), offset)!.name.text;
}

export function prepareRename(file: File, offset: number, workspace: Workspace): lsp.Range | null {
  const part = file.document.partAt(offset);
  return renameable(file, offset, workspace) ? file.range(placed(part, occurrenceAt(part, offset)!.name)) : null;
}

export function rename(file: File, offset: number, name: string, workspace: Workspace): lsp.TextDocumentEdit[] | null {
  const definition = renameable(file, offset, workspace);
  if (!definition) return null;
  const [token] = lex(new Source("", name)).tokens;
  if (token.kind !== "name" || token.text !== name) throw refusal(`${cite(name)} cannot be a name`);
  if (definition.kind === "type" && isBuiltInType(name)) throw refusal(`${cite(name)} is the name of a builtin type`);
  const { document } = file;
  const old = writtenAt(document, offset);
  const before = { documents: concerned(definition, old, name, document, workspace), lending: workspace.context };
  const where = ({ source }: Document) => source === document.source ? "" : ` of ${source.name}`;

  const broken = before.documents.find(({ parts }) =>
    (definition.binding && parts.includes(definition.part) ? [definition.part] : parts).some((part) =>
      mayHide(part, old)
    )
  );
  if (broken) throw refusal(`A statement${where(broken)} with a syntax error has ${cite(old)} in it. Mend that first`);
  const refuseIfUnsafe = (renamed: Definition, text: string, { documents, lending }: AffectedFiles) => {
    for (const [i, each] of documents.entries()) {
      const hazard = renameHazard(renamed, each, text, lending, where(before.documents[i]));
      if (hazard) throw refusal(`Cannot rename ${cite(old)} to ${cite(name)} safely: ${hazard}`);
    }
  };
  refuseIfUnsafe(definition, old, before);

  const edits = new Map<File, Edit[]>();
  for (
    const { document, part, occurrence: { name: use } } of referencesTo(definition, before.documents, before.lending)
  ) {
    if (use.text !== old) continue;
    edits.getOrInsert(workspace.fileOf(document.source), []).push({
      ...renaming(use, name, part.unit),
      ...placed(part, use),
    });
  }
  const after = sceneAfter(edits, before, workspace);
  const isLent = name !== old && !definition.binding &&
    before.documents.some((each) =>
      edits.has(workspace.fileOf(each.source)) && before.lending.lendersTo?.(each).some((other) => other.declares(name))
    );
  if (isLent || structureOf(after) !== structureOf(before) || faultsIn(after) > faultsIn(before)) {
    throw refusal(`Renaming ${cite(old)} to ${cite(name)} would change what a name means`);
  }
  // The new name may have ambiguous namesakes of its own. The first edit has not moved.
  const [{ start, text }] = edits.get(file)!;
  const renamed = meaningAt(after.documents[before.documents.indexOf(document)], start + text.length, after.lending);
  refuseIfUnsafe(renamed as Definition, name, after);
  return Array.from(edits, ([each, its]) => each.edit(its));
}

/** The files that can see a definition and have either name in them. What `as` names is its file's own, but for a type. */
function concerned(
  definition: Definition,
  old: string,
  name: string,
  home: Document,
  workspace: Workspace,
): Document[] {
  if (old !== definition.name.text && definition.kind !== "type") return [home];
  const all = workspace.documents().filter(({ source }) => source.name !== home.source.name);
  return inSightOf(definition, [home, ...all], workspace.context)
    .filter(({ source: { text } }) => text.includes(old) || text.includes(name));
}

function sceneAfter(
  edits: ReadonlyMap<File, Edit[]>,
  { documents }: AffectedFiles,
  workspace: Workspace,
): AffectedFiles {
  const view = workspace.viewWith(new Map(edits.entries().map(([file, its]) => [file, file.textAfter(its)])));
  return {
    lending: view ?? {},
    documents: documents.map(({ source }) => {
      const file = workspace.fileOf(source);
      const path = workspace.pathOf(file);
      return path === undefined ? file.after(edits.get(file) ?? []) : view!.modules.module(path);
    }),
  };
}

/** Whether a statement that does not parse has the name in it. */
function mayHide({ unit }: Part, name: string): boolean {
  const { status, tokens } = unit.program;
  const count = (names: readonly { text: string }[]) =>
    names.filter(({ text }) => text === name || text === `"${name}"`).length;
  return status !== "complete" && count(tokens) > count(unit.fact(occurrencesIn).map(({ name }) => name));
}

function faultsIn({ documents }: AffectedFiles): number {
  return documents.reduce((count, { linkage }) => count + (linkage?.faults.length ?? 0), 0);
}

/** For each name in order, which is the first to mean the same. A key that was written out is left aside. */
function structureOf({ documents, lending }: AffectedFiles): string {
  const firsts = new Map<object, number>();
  return documents.flatMap((document) =>
    document.parts.flatMap((part) =>
      part.unit.fact(occurrencesIn).filter(({ parent, field }) => parent?.kind !== "map target" || field !== "key")
        .map((occurrence) => meaningAcross({ document, part, occurrence }, lending))
    )
  )
    .map((meaning) => meaning?.kind === "builtin" ? meaning.builtin : meaning?.name)
    .map((identity, i) => identity ? firsts.getOrInsert(identity, i) : -1).join();
}
