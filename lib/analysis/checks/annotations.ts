/** Whether a value can be what an annotation asks for. A list or a record that is written out is looked into. */

import { suggest } from "../../base/suggest.ts";
import { cite, listed, withArticle } from "../../base/text.ts";
import * as tree from "../../syntax/tree.ts";
import type { Site } from "../document.ts";
import { basicTypeNamed, notOneOf, OPTIONS } from "../type_names.ts";
import { annotated, unwrapped } from "../types/annotations.ts";
import type { Inference } from "../types/inference.ts";
import { basicsOf, isNoneOf, type Type } from "../types/type.ts";
import { type Finding, nearest } from "./finding.ts";

/** That it may be null goes without saying, unless that is all. */
export function describe(type: Type): string {
  const basics = new Set(basicsOf(type));
  if (basics.has("number")) basics.delete("integer");
  if (basics.size > 1) basics.delete("null");
  return listed([...basics].map(withArticle), "or");
}

export function mismatch(
  subject: () => string,
  wanted: Type,
  value: tree.Expression,
  inference: Inference,
  site: Site,
): Finding[] {
  const found = wanted && inference.typeOf(value, site);
  if (!isNoneOf(found, basicsOf(wanted) ?? [])) return [];
  return [{
    severity: "error",
    code: "type",
    message: `${subject()} must be ${describe(wanted)}, but is ${describe(found)}`,
    span: value,
  }];
}

export function violations(
  subject: () => string,
  type: tree.Type | undefined,
  value: tree.Expression,
  inference: Inference,
  site: Site,
): Finding[] {
  if (!type) return [];
  const { document } = inference;
  const found = mismatch(subject, annotated(type, document), value, inference, site);
  const literal = tree.ungrouped(value);
  const inner = ["list", "record", "literal"].includes(literal.kind) && unwrapped(type, document)?.type;
  if (found.length > 0 || !inner) return found;

  const declared = document.globals.types.get(inner.name.text)?.node;
  if (literal.kind === "literal") return declared?.kind === "enum" ? notAmong(subject, declared, literal) : [];
  if (declared?.kind === "struct" && literal.kind === "record") {
    // A literal of that very struct is checked wherever it stands.
    return literal.type?.text === inner.name.text ? [] : wrongFields(literal, declared, inference, site);
  }
  if (!basicTypeNamed(inner.name.text)) return [];
  const parts = literal.kind === "list"
    ? literal.items.flatMap((item, i) => item.kind === "spread" ? [] : [[`Item ${i}`, item] as const])
    : Array.from(fieldsOf(literal as tree.RecordLiteral) ?? [], ([key, item]) => [`Field ${cite(key)}`, item] as const);
  return parts.flatMap(([part, item]) =>
    violations(
      () => `${part} of ${subject().replace(/^./, (first) => first.toLowerCase())}`,
      inner.args.at(-1),
      item,
      inference,
      site,
    )
  );
}

function notAmong(subject: () => string, declared: tree.Enum, literal: tree.Literal): Finding[] {
  const [text, cases] = [tree.wordOf(literal), tree.casesOf(declared)];
  if (text === undefined || cases.includes(text)) return [];
  const message = `${subject()} must be ${declared.name.text}, but is ${notOneOf(text, cases)}`;
  return [{ severity: "error", code: "type", message, hint: suggest(text, cases), span: literal }];
}

/** A literal that names its struct may have no other fields. */
export function wrongStruct(record: tree.RecordLiteral, inference: Inference, site: Site): Finding[] {
  const struct = inference.document.globals.types.get(record.type!.text)?.node;
  if (struct?.kind !== "struct") return [];
  const names = struct.fields.map(({ name }) => name.text);
  const strays = record.entries.flatMap(({ key }): Finding | [] => {
    const text = tree.wordOf(key);
    if (!key || text === undefined || names.includes(text)) return [];
    const advice = key.kind === "name" && nearest(key, names);
    const message = `${struct.name.text} has no field ${cite(text)}`;
    return { severity: "error", code: "type", message, span: key, ...advice };
  });
  // A stray field is most likely the missing one, misspelt.
  return [...strays, ...wrongFields(record, struct, inference, site, strays.length === 0)];
}

function wrongFields(
  record: tree.RecordLiteral,
  { name: struct, fields }: tree.Struct,
  inference: Inference,
  site: Site,
  reportsMissing = true,
): Finding[] {
  const given = fieldsOf(record);
  if (!given) return [];
  const findings = fields.flatMap(({ name: { text }, type }) =>
    given.has(text)
      ? violations(() => `Field ${cite(text)} of ${struct.text}`, type, given.get(text)!, inference, site)
      : []
  );
  const missing = fields.filter(({ name, type }) =>
    !given.has(name.text) && !type?.optional && !OPTIONS.includes(type?.name.text ?? "")
  ).map(({ name }) => cite(name.text));
  if (!reportsMissing || missing.length === 0) return findings;
  const message = `${struct.text} needs the ${missing.length > 1 ? "fields" : "field"} ${listed(missing, "and")}`;
  return [...findings, { severity: "error", code: "type", message, span: record.type ?? record }];
}

/** Undefined if a key is computed or a map is spread, since that could be any of them. */
function fieldsOf({ entries }: tree.RecordLiteral): Map<string, tree.Expression> | undefined {
  if (entries.some(({ key }) => !key || key.kind === "group")) return undefined;
  return new Map(entries.map(({ key, value }) => [tree.wordOf(key)!, value]));
}
