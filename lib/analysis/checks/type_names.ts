/** A type that nothing declares is not checked, so a misspelt one lets everything through. */

import { nearName } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { BASIC_TYPES } from "../../catalog/signature.ts";
import * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import type { Document } from "../document.ts";
import { isBuiltInType } from "../type_names.ts";
import { parseType } from "../types/annotations.ts";
import type { Part, Unit } from "../unit.ts";
import type { Context } from "./context.ts";
import { type Finding, respelling } from "./finding.ts";
import { maybeDeclaredNames } from "./names.ts";

/** A short one is too near to words that name types of a host's: `Site` is no slip for `Size`. */
const CAPITALISED = ["String", "Integer", "Number", "Boolean", "Duration", "DateTime", "Option"];

/** Searching thousands of types for each of thousands of names would stall an editor. */
const MOST_SEARCHES = 200;

/** Gives the check for each part of a document. */
export function misspeltTypes(document: Document, { lendersTo }: Context): (part: Part) => Finding[] {
  const meant = new Map<string, string | undefined>();
  let declared: Set<string> | undefined;

  function search(text: string): string | undefined {
    declared ??= new Set(
      [document, ...lendersTo?.(document) ?? []].flatMap(({ globals }) => [...globals.types.keys()]),
    );
    if (declared.has(text) || document.fact(maybeDeclaredNames).has(text) || meant.size > MOST_SEARCHES) {
      return undefined;
    }
    return nearName(text, [...declared, .../^\p{Lu}/u.test(text) ? CAPITALISED : [...BASIC_TYPES, "float", "bool"]]);
  }

  return ({ unit }) =>
    unit.fact(typeNamesIn).flatMap((name): Finding | [] => {
      const right = !document.globals.types.has(name.text) && meant.getOrInsertComputed(name.text, search);
      if (!right) return [];
      const message = `Unknown type ${cite(name.text)}`;
      return { severity: "warning", code: "undefined", message, span: name, ...respelling(name, right) };
    });
}

/** In annotations, before records, and in the text that `returns` is given. */
function typeNamesIn({ program: { items, source }, resolution }: Unit): tree.Name[] {
  const names: tree.Name[] = [];
  walk(items, (node) => {
    if (node.kind === "type") names.push(node.name);
    if (node.kind !== "record") return;
    if (node.type && !resolution.script.thrownTypes.has(node.type.text)) names.push(node.type);
    const { value } = node.entries.find(({ key }) => tree.wordOf(key) === "returns") ?? {};
    if (value?.kind !== "literal" || !parseType(tree.wordOf(value) ?? "")) return;
    for (const { 0: text, index } of source.slice(value).matchAll(/[\p{L}_][\p{L}\p{N}_]*/gu)) {
      names.push({ kind: "name", text, start: value.start + index, end: value.start + index + text.length });
    }
  });
  return names.filter(({ text }) => !isBuiltInType(text));
}
