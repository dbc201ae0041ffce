/** The names that a file and its modules use as fields. */

import * as tree from "../syntax/tree.ts";
import { walk } from "../syntax/walk.ts";
import type { Document } from "./document.ts";
import type { Unit } from "./unit.ts";

interface FieldNames<Names = Pick<Set<string>, "has">> {
  /** The keys of records. */
  readonly written: Names;
  /** Those among them whose value may be a function. */
  readonly callable: Names;
  /** The fields that are assigned, and every string, since any may come to be a key. */
  readonly changed: Names;
}

export function mayHoldFunction({ callable, changed }: FieldNames, field: string): boolean {
  return callable.has(field) || changed.has(field);
}

export function fieldNames(document: Document): FieldNames {
  const files = [document, ...document.linkage?.modules ?? []];
  const inAny = (kind: keyof FieldNames) => ({
    has: (name: string) => files.some((file) => file.fact(ownFieldNames)[kind].has(name)),
  });
  return { written: inAny("written"), callable: inAny("callable"), changed: inAny("changed") };
}

function ownFieldNames({ parts }: Document): FieldNames {
  const all = (kind: keyof FieldNames) => new Set(parts.flatMap(({ unit }) => [...unit.fact(fieldNamesIn)[kind]]));
  return { written: all("written"), callable: all("callable"), changed: all("changed") };
}

function fieldNamesIn({ program }: Unit): FieldNames<Set<string>> {
  return fieldNamesAmong(program.items);
}

export function fieldNamesAmong(items: readonly tree.Item[]): FieldNames<Set<string>> {
  const names: FieldNames<Set<string>> = { written: new Set(), callable: new Set(), changed: new Set() };
  walk(items, (node, parent, field) => {
    const isSet = field === "target" && parent?.kind === "assignment" && !parent.operator;
    if (node.kind === "member" && isSet) names.changed.add(node.field.text);
    else if (node.kind === "literal" && field !== "key") names.changed.add(tree.wordOf(node) ?? "");
    for (const { key, value } of node.kind === "record" ? node.entries : []) {
      const text = tree.wordOf(key) ?? "";
      names.written.add(text);
      if (!["literal", "template", "list", "record"].includes(value.kind)) names.callable.add(text);
    }
  });
  return names;
}
