/** Fields that a value does not have. */

import { nearName } from "../../base/suggest.ts";
import { cite, listed } from "../../base/text.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import * as tree from "../../syntax/tree.ts";
import type { AnyNode } from "../../syntax/walk.ts";
import type { Procedure } from "../bindings.ts";
import { fieldNames } from "../fields.ts";
import { walkOwn } from "../positions.ts";
import type { Inference } from "../types/inference.ts";
import { isNoneOf, type Type, withoutNull } from "../types/type.ts";
import type { Part, Unit } from "../unit.ts";
import { describe } from "./annotations.ts";
import type { Context } from "./context.ts";
import { type Finding, nearest } from "./finding.ts";
import { declaredHere } from "./related.ts";

const MOST_LISTED = 12;

interface Read {
  readonly procedure: Procedure;
  readonly key: tree.Name | tree.Literal;
  /** What has the field: an expression, or a part of it. */
  readonly object: tree.Expression;
  /** The keys on the way, where a map is taken apart. */
  readonly path?: readonly string[];
  /** A missing one is null there, and no error. */
  readonly isLenient?: boolean;
}

export function missingFields(inference: Inference, part: Part, context: Context): Finding[] {
  return part.unit.fact(readsIn).flatMap((read) => {
    const whole = inference.typeOf(read.object, { part, procedure: read.procedure });
    const type = whole &&
      withoutNull((read.path ?? []).reduce<Type>((outer, key) => inference.fieldOf(outer, key), whole));
    if (!type?.length) return [];
    return isNoneOf(type, ["map"]) ? ofNoMap(type, read) : ofMap(type, read, inference, context);
  });
}

function ofNoMap(type: NonNullable<Type>, { key, path, procedure }: Read): Finding[] {
  const name = tree.wordOf(key)!;
  const isKnown = name === "length" ? !isNoneOf(type, ["list", "string"]) : !isNoneOf(type, ["agent"]);
  if (isKnown || path || key.kind !== "name") return [];
  const advice = BUILTINS.has(name) ? { hint: `Did you mean .${name}()?` } : nearest(key, ["length"]);
  const message = `Cannot read field ${cite(name)} of ${describe(type)}`;
  // A guard that cannot be evaluated denies, so the program runs all the same.
  return [{ severity: procedure.kind === "guard" ? "warning" : "error", code: "type", message, span: key, ...advice }];
}

function ofMap(type: NonNullable<Type>, { key, isLenient }: Read, inference: Inference, context: Context): Finding[] {
  const name = tree.wordOf(key)!;
  const maps = type.filter(({ basic }) => basic === "map");
  if (name === "length" || maps.some(({ fields, extent }) => !extent || fields!.has(name))) return [];
  if (!isNoneOf(type, ["agent"])) return [];

  const { document } = inference;
  const known = [...new Set(maps.flatMap(({ fields }) => [...fields!.keys()]))];
  const isCertain = maps.every(({ extent }) => extent === "exact") && !inference.isChangedFromAfar("map");
  // Asking for a field that a record may lack is how options are read.
  if (isLenient && maps.some(({ written }) => written)) return [];
  if ((isLenient || !isCertain) && !nearName(name, known)) return [];
  const mayBeGiven = [document, ...context.lendersTo?.(document) ?? []].some((file) => {
    const { changed, written } = file.fact(fieldNames);
    return changed.has(name) || (!isCertain && written.has(name));
  });
  if (mayBeGiven) return [];

  const [{ declared }] = maps;
  const struct = maps.every((each) => each.declared === declared) ? declared : undefined;
  const shown = known.length > 0 && known.length <= MOST_LISTED
    ? `It has ${listed(known.map(cite), "and")}`
    : undefined;
  const { hint = shown, fix } = nearest({ ...key, text: name }, known);
  return [{
    severity: isCertain && !isLenient ? "error" : "warning",
    code: "missing",
    message: `${struct?.name.text ?? "The map"} has no field ${cite(name)}`,
    hint,
    fix: key.kind === "name" ? fix : undefined,
    span: key,
    related: declaredHere(struct, document),
  }];
}

function readsIn({ resolution }: Unit): Read[] {
  const reads: Read[] = [];
  for (const procedure of resolution.all) {
    const [unread, lenient] = [new Set<AnyNode>(), new Set<AnyNode>()];
    const unpack = (target: tree.Target, object: tree.Expression, path: readonly string[]) => {
      for (const { target: inner, key = inner as tree.Name } of target.kind === "map target" ? target.parts : []) {
        reads.push({ procedure, key, object, path });
        unpack(inner, object, [...path, tree.wordOf(key)!]);
      }
    };
    walkOwn(procedure, (node) => {
      for (const operand of lenientIn(node)) lenient.add(unwrapped(operand));
      if (node.kind === "call") unread.add(node.callee);
      else if (node.kind === "assignment" && !node.operator) unread.add(node.target);
      else if (node.kind === "unpack") unpack(node.target, node.value, []);
      else if (node.kind === "for") unpack(node.item, anItemOf(node.iterable), []);
      else if (node.kind === "member" && !unread.has(node)) {
        reads.push({ procedure, key: node.field, object: node.object, isLenient: node.optional || lenient.has(node) });
      }
    });
  }
  return reads;
}

function anItemOf(object: tree.Expression): tree.Index {
  const span = { start: object.start, end: object.end };
  return { kind: "index", object, index: { kind: "literal", scalar: { type: "integer", value: 0 }, ...span }, ...span };
}

function unwrapped(node: tree.Expression): tree.Expression {
  return node.kind === "group" || node.kind === "chain" ? unwrapped(node.inner) : node;
}

/** The operands whose last field may be missing. */
function lenientIn(node: AnyNode): tree.Expression[] {
  if (node.kind === "if") return node.branches.flatMap(({ pattern, condition }) => pattern ? condition : []);
  if (node.kind === "member" || node.kind === "index" || node.kind === "slice") {
    return node.optional ? [node.object] : [];
  }
  if (node.kind !== "binary") return [];
  const operands = [node.first, ...node.rest.map(({ operand }) => operand)];
  const isNull = (each: tree.Expression) => each.kind === "literal" && each.scalar.type === "null";
  const { operator } = node.rest[0];
  return operator === "??" ? operands.slice(0, -1) : /^[=!]=$/.test(operator) && operands.some(isNull) ? operands : [];
}
