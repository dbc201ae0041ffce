/** Values that an enum does not have, and those that a `match` leaves out. */

import { cite, listed } from "../../base/text.ts";
import * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import type { Procedure } from "../bindings.ts";
import type { Document, Site } from "../document.ts";
import { occurrencesIn } from "../occurrences.ts";
import { walkOwn } from "../positions.ts";
import { notOneOf } from "../type_names.ts";
import { enumNamed, type Inference } from "../types/inference.ts";
import { enumOf, union } from "../types/type.ts";
import type { Part, Unit } from "../unit.ts";
import { type Finding, nearest } from "./finding.ts";
import { declaredHere } from "./related.ts";

export function wrongEnumValues(inference: Inference, part: Part): Finding[] {
  const { document } = inference;
  const enums = document.fact(enumsIn);
  if (enums.size === 0) return [];
  const missing = part.unit.fact(occurrencesIn).flatMap(({ name, parent, use, procedure }): Finding | [] => {
    if (parent?.kind !== "member" || use?.role !== "value") return [];
    const cases = casesIn(enumNamed(name, document, { part, procedure })?.node as tree.Enum | undefined);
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
  const compared = part.unit.fact(comparisonsIn).flatMap(({ node, procedure }) =>
    node.kind === "match"
      ? wrongArms(node, inference, { part, procedure })
      : strayTexts(node.first, [node.rest[0].operand], inference, { part, procedure })
        .concat(strayTexts(node.rest[0].operand, [node.first], inference, { part, procedure }))
  );
  return [...missing, ...bare, ...compared];
}

/** A subject of no known type is taken to be of the enum whose values the arms name. */
function wrongArms({ subject, arms, start }: tree.Match, inference: Inference, site: Site): Finding[] {
  const patterns = arms.map(({ pattern }) => pattern).filter((pattern) => pattern.kind !== "variant");
  const strays = strayTexts(subject, patterns.filter(({ kind }) => kind === "literal"), inference, site);
  const sure = arms.filter(({ guard }) => !guard).map(({ pattern }) => pattern);
  if (strays.length > 0 || sure.some(({ kind }) => kind === "name" || kind === "variant")) return strays;
  const named = patterns.filter(({ kind }) => kind === "member").map((pattern) => inference.typeOf(pattern, site));
  const declared = enumOf(inference.typeOf(subject, site) ?? union(named));
  if (!declared) return [];
  const cases = tree.casesOf(declared.node);
  const covered = new Set(sure.map((each) => tree.wordOf(each.kind === "member" ? each.field : each as tree.Literal)));
  const missing = cases.filter((each) => !covered.has(each));
  // A misspelt value has been reported, and is most likely the missing one.
  if (missing.length === 0 || sure.some((each) => each.kind === "member" && !cases.includes(each.field.text))) {
    return [];
  }
  const shown = [...missing.slice(0, 20).map(cite), ...missing.length > 20 ? [`${missing.length - 20} more`] : []];
  return [{
    severity: "warning",
    code: "missing",
    message: `This match misses ${listed(shown, "and")} of ${declared.name.text}, and would give null`,
    hint: "Add an arm for each, or one with _ for the rest",
    span: { start, end: subject.end },
    related: declaredHere(declared, inference.document),
  }];
}

/** Texts that a value of an enum is compared with, and can never be. */
function strayTexts(
  value: tree.Expression,
  others: readonly tree.Expression[],
  inference: Inference,
  site: Site,
): Finding[] {
  const texts = others.filter((other) => other.kind === "literal" && other.scalar.type === "string");
  const declared = texts.length > 0 ? enumOf(inference.typeOf(value, site)) : undefined;
  const cases = declared && tree.casesOf(declared.node);
  return texts.flatMap((span): Finding | [] => {
    const text = tree.wordOf(span)!;
    if (!cases || cases.includes(text)) return [];
    const message = `A value of ${declared.name.text} is never ${notOneOf(text, cases)}`;
    const advice = nearest({ text, start: span.start + 1, end: span.end - 1 }, cases);
    return { severity: "warning", code: "value", message, span, ...advice };
  });
}

function comparisonsIn({ resolution }: Unit): { node: tree.Match | tree.Binary; procedure: Procedure }[] {
  const found: ReturnType<typeof comparisonsIn> = [];
  for (const procedure of resolution.all) {
    walkOwn(procedure, (node) => {
      if (node.kind === "match" || (node.kind === "binary" && /^[=!]=$/.test(node.rest[0].operator))) {
        found.push({ node, procedure });
      }
    });
  }
  return found;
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
