/** Values that cannot be of the type that their place needs, whatever happens at run time. */

import { cite, listed, withArticle } from "../../syntax/text.ts";
import type * as tree from "../../syntax/tree.ts";
import { walk } from "../../syntax/walk.ts";
import type { Procedure } from "../bindings.ts";
import type { Document, Site } from "../document.ts";
import { annotated, resultOf, type Types, typesOf } from "../static_types.ts";
import type { Part, Unit } from "../unit.ts";
import { type Finding, nearest } from "./finding.ts";

type Typed = tree.Let | tree.Assignment | tree.Return | tree.Binary | tree.RecordLiteral;

export function mismatch(
  subject: () => string,
  wanted: Types | undefined,
  value: tree.Expression,
  document: Document,
  site: Site,
): Finding[] {
  const found = wanted && typesOf(value, document, site);
  if (!found?.length || found.some((type) => wanted!.includes(type))) return [];
  return [{
    severity: "error",
    code: "type",
    message: `${subject()} must be ${describe(wanted!)}, but is ${describe(found)}`,
    span: value,
  }];
}

function describe(types: Types): string {
  return listed(
    [...new Set(types)].filter((type) => type !== "integer" || !types.includes("number")).map(withArticle),
    "or",
  );
}

export function wrongTypes(document: Document, part: Part): Finding[] {
  return part.unit.fact(typedNodes).flatMap(({ node, procedure }) => {
    const site = { part, procedure };
    const expect = (subject: string, type: tree.Type | undefined, value: tree.Expression) =>
      mismatch(() => subject, annotated(type, document), value, document, site);
    switch (node.kind) {
      case "let":
        return expect(`Variable ${cite(node.name.text)}`, node.type, node.value);
      case "assignment": {
        const { name, type } = procedure.bindings.get(node.target as tree.Name)!;
        return expect(`Variable ${cite(name.text)}`, type, node.value);
      }
      case "return":
        return expect(`The result of ${procedure.name}()`, procedure.returns, node.value!);
      case "record":
        return wrongFields(node, document, expect);
      case "binary":
        return wrongOperands(node, document, site);
    }
  });
}

function wrongOperands({ first, rest }: tree.Binary, document: Document, site: Site): Finding[] {
  let left = typesOf(first, document, site);
  for (const { operator, operand } of rest) {
    const right = left && typesOf(operand, document, site);
    const result = resultOf(operator, left, right);
    if (result?.length === 0) {
      const message = `Cannot apply ${cite(operator)} to ${describe(left!)} and ${describe(right!)}`;
      return [{ severity: "error", code: "type", message, span: { start: first.start, end: operand.end } }];
    }
    left = result;
  }
  return [];
}

function wrongFields(
  { type, entries }: tree.RecordLiteral,
  document: Document,
  expect: (subject: string, type: tree.Type | undefined, value: tree.Expression) => Finding[],
): Finding[] {
  const struct = document.globals.types.get(type!.text)?.node;
  if (struct?.kind !== "struct") return [];
  return entries.flatMap(({ key, value }) => {
    if (key.kind !== "name") return [];
    const field = struct.fields.find(({ name }) => name.text === key.text);
    if (field) return expect(`Field ${cite(key.text)} of ${type!.text}`, field.type, value);
    const advice = nearest(key, struct.fields.map(({ name }) => name.text));
    return {
      severity: "error",
      code: "type",
      message: `${type!.text} has no field ${cite(key.text)}`,
      span: key,
      ...advice,
    };
  });
}

/** The nodes that could be found wrong, each with the procedure whose own code it is. */
function typedNodes({ resolution: { all } }: Unit): { node: Typed; procedure: Procedure }[] {
  const owners = new Map<object, Procedure>();
  // Each procedure comes before those inside it, so the innermost has the last word.
  for (const procedure of all) {
    walk([procedure.body], (node) => {
      if (["let", "assignment", "return", "binary", "record"].includes(node.kind)) owners.set(node, procedure);
    });
  }
  return [...owners as Map<Typed, Procedure>].map(([node, procedure]) => ({ node, procedure })).filter(
    ({ node, procedure }) => {
      if (node.kind === "let" || node.kind === "record") return node.type;
      if (node.kind === "return") return node.value && procedure.returns;
      if (node.kind === "assignment") return !node.operator && procedure.bindings.get(node.target as tree.Name)?.type;
      return /^(?:[-+*/%]|[<>]=?)$/.test(node.rest[0].operator);
    },
  );
}
