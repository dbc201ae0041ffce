/** What names mean across files. An import is one way there, and the other is that `agents/` lends its declarations. */

import { functionIn } from "../../analysis/callees.ts";
import type { Context } from "../../analysis/checks/context.ts";
import type { Definition, Document, Meaning } from "../../analysis/document.ts";
import { isSame, meaningOf, type Occurrence, occurrencesIn, parameterNamed } from "../../analysis/occurrences.ts";
import type { Part } from "../../analysis/unit.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import * as tree from "../../syntax/tree.ts";

export type Lending = Pick<Context, "lendersTo">;

interface Reference {
  readonly document: Document;
  readonly part: Part;
  readonly occurrence: Occurrence;
}

export function meaningAcross({ document, part, occurrence }: Reference, { lendersTo }: Lending): Meaning | undefined {
  const meaning = meaningOf(document, part, occurrence);
  if (meaning) return meaning;
  const { name, parent, field, use, quotedIn } = occurrence;
  const lent = (text: string | undefined, ...tables: (keyof Document["own"])[]) =>
    lendersTo?.(document).values().flatMap(({ own }) => tables.map((table) => own[table].get(text!))).find(Boolean);
  if (use) {
    return use.role === "method" ? undefined : lent(name.text, "variables", "functions", "agents", "blocks", "types");
  }
  if (quotedIn) return lent(name.text, "agents");
  if (parent?.kind === "type" || field === "type") return lent(name.text, "types");
  if (parent?.kind === "setting" && field === "value" && parent.key.text.endsWith("agent")) {
    return lent(name.text, "agents");
  }
  if (parent?.kind !== "call" || parent.callee.kind !== "name") return undefined;
  const callee = !document.value(parent.callee, { part, procedure: occurrence.procedure }) &&
    lent(tree.wordOf(parent.callee), "functions", "agents");
  return callee ? parameterNamed(name, functionIn(callee, document)) : undefined;
}

/** Those of some files that could refer to a definition. */
export function inSightOf(
  { part, binding, kind }: Definition,
  documents: readonly Document[],
  lending: Lending,
): Document[] {
  const isHome = ({ source }: Document) => source === part.file;
  // A parameter can be named by whoever calls.
  if (binding && kind !== "parameter") return documents.filter(isHome);
  return documents.filter((each) =>
    isHome(each) || each.linkage?.modules.some(isHome) || lending.lendersTo?.(each).some(isHome)
  );
}

/** All the occurrences in some files that have a meaning, its declaration among them. */
export function referencesTo(meaning: Meaning, documents: readonly Document[], lending: Lending): Reference[] {
  const seeing = meaning.kind === "builtin" ? documents : inSightOf(meaning, documents, lending);
  return seeing.flatMap((document) => {
    const aliases = new Set([
      ...document.imports.flatMap(({ node }) => node.names ?? []).map(({ alias }) => alias?.text),
      ...meaning.kind === "type" ? document.globals.types.keys() : [],
    ]);
    const isCandidate = ({ name: { text } }: Occurrence) =>
      meaning.kind === "builtin"
        ? BUILTINS.has(text) || meaning.builtin.signature.name.endsWith(text)
        : text === meaning.name.text || aliases.has(text);
    return document.parts.flatMap((part) =>
      part.unit.fact(occurrencesIn).filter(isCandidate).map((occurrence) => ({ document, part, occurrence }))
    );
  }).filter((reference) => isSame(meaningAcross(reference, lending), meaning));
}
