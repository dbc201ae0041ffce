/** Renaming within a file. It is tried out first, and refused unless every name is known to keep its meaning. */

import * as lsp from "vscode-languageserver-protocol";
import { type Definition, type Document, type Meaning, placed } from "../../analysis/document.ts";
import { meaningOf, occurrenceAt, occurrencesIn, referencesTo, renaming } from "../../analysis/occurrences.ts";
import { isBuiltInType } from "../../analysis/type_names.ts";
import { Source } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { lex } from "../../syntax/lexer.ts";
import { type File, pathOf } from "./file.ts";
import { isImported, meaningAt } from "./navigation.ts";
import { renameHazard } from "./rename_hazards.ts";
import type { Workspace } from "./workspace.ts";

function refusal(message: string): Error {
  return new lsp.ResponseError(lsp.LSPErrorCodes.RequestFailed, message);
}

function renameable(file: File, offset: number): Definition | undefined {
  const meaning = meaningAt(file, offset);
  if (meaning?.kind === "builtin") throw refusal("A builtin cannot be renamed");
  if (meaning && meaning.name.end === meaning.name.start) {
    throw refusal(`Every ${meaning.binding!.owner.kind} has ${cite(meaning.name.text)}, so it cannot be renamed`);
  }
  if (meaning && isImported(meaning, file) && writtenAt(file, offset) === meaning.name.text) {
    throw refusal(
      `${
        cite(meaning.name.text)
      } is declared in ${meaning.part.file.name}. To call it something else here, import it with "as"`,
    );
  }
  return meaning;
}

/** An imported name may differ from the declared one. */
function writtenAt({ document }: File, offset: number): string {
  return occurrenceAt(document.partAt(offset), offset)!.name.text;
}

/** Another file that would lose the definition. */
function importerOf({ name, binding }: Definition, file: File, workspace: Workspace): File | undefined {
  const path = !binding && pathOf(file.uri) && workspace.modules?.files.pathOf(file.uri);
  const isIt = (meaning: Meaning | undefined) =>
    meaning?.kind !== "builtin" && meaning?.part.file.name === path && meaning?.name.text === name.text;
  const uses = ({ document }: File) =>
    document.linkage?.modules.some(({ source }) => source.name === path) &&
    document.parts.some((part) => part.unit.fact(occurrencesIn).some((each) => isIt(meaningOf(document, part, each))));
  return path ? workspace.allFiles().find(uses) : undefined;
}

export function prepareRename(file: File, offset: number): lsp.Range | null {
  const part = file.document.partAt(offset);
  return renameable(file, offset) ? file.range(placed(part, occurrenceAt(part, offset)!.name)) : null;
}

export function rename(file: File, offset: number, name: string, workspace: Workspace): lsp.WorkspaceEdit | null {
  const definition = renameable(file, offset);
  if (!definition) return null;
  const [token] = lex(new Source("", name)).tokens;
  if (token.kind !== "name" || token.text !== name) throw refusal(`${cite(name)} cannot be a name`);
  if (definition.kind === "type" && isBuiltInType(name)) throw refusal(`${cite(name)} is the name of a builtin type`);
  const { document } = file;
  const old = writtenAt(file, offset);
  const importer = !isImported(definition, file) && importerOf(definition, file, workspace);
  if (importer) {
    throw refusal(`Cannot rename ${cite(old)} here alone: ${workspace.modules!.files.pathOf(importer.uri)} imports it`);
  }
  const mayHide = ({ unit }: Definition["part"]) => {
    const { status, tokens } = unit.program;
    const count = (names: readonly { text: string }[]) =>
      names.filter(({ text }) => text === old || text === `"${old}"`).length;
    return status !== "complete" && count(tokens) > count(unit.fact(occurrencesIn).map(({ name }) => name));
  };
  if ((definition.binding ? [definition.part] : document.parts).some(mayHide)) {
    throw refusal(`A statement with a syntax error has ${cite(old)} in it. Mend that first`);
  }
  const edits = referencesTo(document, definition).filter(({ occurrence }) => occurrence.name.text === old)
    .map(({ part, occurrence }) => ({
      ...renaming(occurrence.name, name, part.unit),
      ...placed(part, occurrence.name),
    }));
  const refuseIfUnsafe = (hazard: string | undefined) => {
    if (hazard) throw refusal(`Cannot rename ${cite(old)} to ${cite(name)} safely: ${hazard}`);
  };
  refuseIfUnsafe(renameHazard(definition, document, old));
  const after = file.after(edits);
  const faultsIn = ({ linkage }: Document) => linkage?.faults.length ?? 0;
  if (structureOf(after) !== structureOf(document) || faultsIn(after) > faultsIn(document)) {
    throw refusal(`Renaming ${cite(old)} to ${cite(name)} would change what a name means`);
  }
  // The new name may have ambiguous namesakes of its own. The first edit has not moved.
  refuseIfUnsafe(
    renameHazard(meaningAt({ document: after }, edits[0].start + edits[0].text.length) as Definition, after, name),
  );
  return file.workspaceEdit(edits);
}

/** For each name in order, which is the first to mean the same. A key that was written out is left aside. */
function structureOf(document: Document): string {
  const firsts = new Map<object | undefined, number>();
  return document.parts.flatMap((part) =>
    part.unit.fact(occurrencesIn).filter(({ parent, field }) => parent?.kind !== "map target" || field !== "key").map((
      occurrence,
    ) => meaningOf(document, part, occurrence))
  )
    .map((meaning) => meaning?.kind === "builtin" ? meaning.builtin : meaning?.name)
    .map((identity, i) => identity ? firsts.get(identity) ?? firsts.set(identity, i).get(identity) : -1).join();
}
