/** Values that an enum does not have. */

import { cite, listed } from "../../base/text.ts";
import * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import type { Document } from "../document.ts";
import { occurrencesIn } from "../occurrences.ts";
import { enumNamed } from "../static_types.ts";
import type { Part, Unit } from "../unit.ts";
import { type Finding, nearest } from "./finding.ts";

export function wrongEnumValues(document: Document, part: Part): Finding[] {
  const enums = document.fact(enumsIn);
  if (enums.size === 0) return [];
  const missing = part.unit.fact(occurrencesIn).flatMap(({ name, parent, use, procedure }): Finding | [] => {
    if (parent?.kind !== "member" || use?.role !== "value") return [];
    const cases = casesIn(enumNamed(name, document, { part, procedure }));
    const { field } = parent;
    if (!cases || cases.includes(field.text)) return [];
    const { hint = `It has ${listed(cases.slice(0, 20).map(cite), "and")}`, fix } = nearest(field, cases);
    return {
      severity: "error",
      code: "missing",
      message: `${name.text} has no value ${cite(field.text)}`,
      hint,
      fix,
      span: field,
    };
  });
  const bare = part.unit.fact(namesBeforeOtherArms).flatMap((name): Finding | [] => {
    const [owner] = enums.entries().find(([, node]) => casesIn(node)!.includes(name.text)) ?? [];
    if (!owner) return [];
    const text = `${owner}.${name.text}`;
    return {
      severity: "error",
      code: "value",
      message: `As a pattern, ${cite(name.text)} is a new variable and matches everything`,
      hint: `Write ${text}`,
      fix: { title: `Change to ${text}`, edits: [{ start: name.start, end: name.end, text }] },
      span: name,
    };
  });
  return [...missing, ...bare];
}

function casesIn(node: tree.Enum | undefined): string[] | undefined {
  return node && tree.casesOf(node);
}

function enumsIn({ globals }: Document): Map<string, tree.Enum> {
  return new Map(globals.types.entries().flatMap(([name, { node }]) => node?.kind === "enum" ? [[name, node]] : []));
}

/** The patterns that leave nothing for the arms after them. */
function namesBeforeOtherArms({ program }: Unit): tree.Name[] {
  const names: tree.Name[] = [];
  walk(program.items, (node) => {
    for (const { pattern, guard } of node.kind === "match" ? node.arms.slice(0, -1) : []) {
      if (pattern.kind === "name" && !guard) names.push(pattern);
    }
  });
  return names;
}
