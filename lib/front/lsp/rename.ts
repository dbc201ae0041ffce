/** Renaming within a file. It is tried out first, and refused unless every name is known to keep its meaning. */

import * as lsp from "vscode-languageserver-protocol";
import { type Definition, type Document, placed } from "../../analysis/document.ts";
import { meaningOf, occurrenceAt, occurrencesIn, referencesTo } from "../../analysis/occurrences.ts";
import { isBuiltInType } from "../../analysis/type_names.ts";
import { Source } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { lex } from "../../syntax/lexer.ts";
import type { File } from "./file.ts";
import { meaningAt } from "./navigation.ts";
import { renameHazard } from "./rename_hazards.ts";

function refusal(message: string): Error {
  return new lsp.ResponseError(lsp.LSPErrorCodes.RequestFailed, message);
}

function renameable(file: File, offset: number): Definition | undefined {
  const meaning = meaningAt(file, offset);
  if (meaning?.kind === "builtin") throw refusal("A builtin cannot be renamed");
  if (meaning && meaning.name.end === meaning.name.start) {
    throw refusal(`Every ${meaning.binding!.owner.kind} has ${cite(meaning.name.text)}, so it cannot be renamed`);
  }
  return meaning;
}

export function prepareRename(file: File, offset: number): lsp.Range | null {
  const part = file.document.partAt(offset);
  return renameable(file, offset) ? file.range(placed(part, occurrenceAt(part, offset)!.name)) : null;
}

export function rename(file: File, offset: number, name: string): lsp.WorkspaceEdit | null {
  const definition = renameable(file, offset);
  if (!definition) return null;
  const [token] = lex(new Source("", name)).tokens;
  if (token.kind !== "name" || token.text !== name) throw refusal(`${cite(name)} cannot be a name`);
  if (definition.kind === "type" && isBuiltInType(name)) throw refusal(`${cite(name)} is the name of a builtin type`);
  const { document } = file;
  const old = definition.name.text;
  const mayHide = ({ unit }: Definition["part"]) => {
    const { status, tokens } = unit.program;
    const count = (names: readonly { text: string }[]) =>
      names.filter(({ text }) => text === old || text === `"${old}"`).length;
    return status !== "complete" && count(tokens) > count(unit.fact(occurrencesIn).map(({ name }) => name));
  };
  if ((definition.binding ? [definition.part] : document.parts).some(mayHide)) {
    throw refusal(`A statement with a syntax error has ${cite(old)} in it. Mend that first`);
  }
  const edits = referencesTo(document, definition).map(({ part, occurrence }) => ({
    ...placed(part, occurrence.name),
    text: name,
  }));
  const refuseIfUnsafe = (hazard: string | undefined) => {
    if (hazard) throw refusal(`Cannot rename ${cite(old)} to ${cite(name)} safely: ${hazard}`);
  };
  refuseIfUnsafe(renameHazard(definition, document));
  const after = file.after(edits);
  if (structureOf(after) !== structureOf(document)) {
    throw refusal(`Renaming ${cite(old)} to ${cite(name)} would change what a name means`);
  }
  // The new name may have ambiguous namesakes of its own. The first edit has not moved.
  refuseIfUnsafe(renameHazard(meaningAt({ document: after }, edits[0].start) as Definition, after));
  return file.workspaceEdit(edits);
}

/** For each name in order, which is the first to mean the same. */
function structureOf(document: Document): string {
  const firsts = new Map<object | undefined, number>();
  return document.parts.flatMap((part) =>
    part.unit.fact(occurrencesIn).map((occurrence) => meaningOf(document, part, occurrence))
  )
    .map((meaning) => meaning?.kind === "builtin" ? meaning.builtin : meaning?.name)
    .map((identity, i) => identity ? firsts.get(identity) ?? firsts.set(identity, i).get(identity) : -1).join();
}
