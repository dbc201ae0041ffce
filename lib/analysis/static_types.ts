/** The types that can be told without running. Undefined means "could be anything", and is never an error. */

import type { BasicType } from "../catalog/signature.ts";
import type * as tree from "../syntax/tree.ts";
import { type Document, isVariable, type Meaning, type Site } from "./document.ts";
import { basicTypeNamed, OPTIONS } from "./type_names.ts";
import { soleWrite } from "./writes.ts";

/** The value is of one of them. */
export type Types = readonly BasicType[];

/** An annotation of `number` takes an integer too. */
const ANY_NUMBER: Types = ["integer", "number"];

/** A chain of variables or aliases is followed no further. */
const MOST_STEPS = 16;

export function widened(types: Types | undefined): Types | undefined {
  return types?.includes("number") ? [...types, "integer"] : types;
}

/** An annotation without its aliases and options, and whether one of those allows null. */
export function unwrapped(
  annotation: tree.Type,
  { globals }: Document,
): { type: tree.Type; optional: boolean } | undefined {
  let type: tree.Type | undefined = annotation;
  let optional = false;
  for (let steps = MOST_STEPS; type && steps > 0; steps--) {
    const declared: tree.Item | undefined = globals.types.get(type.name.text)?.node;
    optional ||= type.optional;
    if (declared?.kind === "alias") type = declared.type;
    else if (!declared && OPTIONS.includes(type.name.text)) [type, optional] = [type.args[0], true];
    else return { type, optional };
  }
  return undefined;
}

/** What an annotation lets through. */
export function annotated(annotation: tree.Type | undefined, document: Document): Types | undefined {
  const { type, optional } = annotation && unwrapped(annotation, document) || {};
  const declared = type && document.globals.types.get(type.name.text)?.node;
  const basic = declared ? declared.kind === "enum" ? "string" : "map" : type && basicTypeNamed(type.name.text);
  return widened(basic && (optional ? [basic, "null"] : [basic]));
}

/** The enum that an expression names, unless something else of the file's has that name. */
export function enumNamed(node: tree.Expression, document: Document, site: Site): tree.Enum | undefined {
  if (node.kind !== "name") return undefined;
  const declared = document.globals.types.get(node.text)?.node;
  if (declared?.kind !== "enum") return undefined;
  return ["type", "builtin"].includes(document.value(node, site)?.kind ?? "") ? declared : undefined;
}

export function typesOf(node: tree.Expression, document: Document, site: Site, steps = MOST_STEPS): Types | undefined {
  if (steps === 0) return undefined;
  switch (node.kind) {
    case "literal":
      return [node.scalar.type === "quantity" ? node.scalar.unit.dimension : node.scalar.type];
    case "template":
      return ["string"];
    case "member":
      return enumNamed(node.object, document, site) && ["string"];
    case "slice":
      return typesOf(node.object, document, site, steps)?.filter((type) => type === "string" || type === "list");
    case "list":
      return ["list"];
    case "record":
      return ["map"];
    case "lambda":
      return ["function"];
    case "group":
      return typesOf(node.inner, document, site, steps);
    case "unary":
      return node.operator === "!" ? ["boolean"] : typesOf(node.operand, document, site, steps);
    case "binary": {
      const typeOf = (operand: tree.Expression) => typesOf(operand, document, site, steps >> 1);
      return node.rest.reduce(
        (left, { operator, operand }) => resultOf(operator, left, typeOf(operand)),
        typeOf(node.first),
      );
    }
    case "call":
      return returnedBy(node, document, site);
    case "name": {
      const meaning = document.value(node, site);
      return heldBy(meaning, document, steps - 1) ?? heldAtTopLevel(node, meaning, document, site, steps - 1);
    }
    default:
      return undefined;
  }
}

/** A map may have a function of its own under a method's name, and a variable may hold one under any. */
function returnedBy(call: tree.Call, document: Document, site: Site): Types | undefined {
  const { meaning, receiver } = document.target(call, site);
  if (receiver) return undefined;
  const variable = call.callee.kind === "name" ? document.value(call.callee, site) : undefined;
  if (isVariable(variable) && !variable.procedure) return undefined;
  return meaning?.kind === "builtin"
    ? widened(meaning.builtin.signature.returns)
    : annotated(meaning?.procedure?.returns, document);
}

/** A top-level variable could be anything: another input may change it. */
export function heldBy(meaning: Meaning | undefined, document: Document, steps = MOST_STEPS): Types | undefined {
  if (meaning?.kind === "builtin" || !meaning?.binding) return undefined;
  const { type, declaration, assignments, owner } = meaning.binding;
  if (type || declaration?.kind !== "let" || assignments.length > 0) return annotated(type, document);
  return typesOf(declaration.value, document, { part: meaning.part, procedure: owner }, steps);
}

/** No other input comes between a top-level `let` and the top-level statements after it. */
function heldAtTopLevel(
  { start }: tree.Name,
  meaning: Meaning | undefined,
  document: Document,
  { part, procedure }: Site,
  steps: number,
): Types | undefined {
  if (procedure?.kind !== "script" || meaning?.kind !== "variable" || meaning.binding) return undefined;
  const write = soleWrite(meaning, document);
  if (write?.node.kind !== "let") return undefined;
  if (write.part.file === part.file && write.part.start + write.node.end > part.start + start) return undefined;
  const { type, value } = write.node;
  return type ? annotated(type, document) : typesOf(value, document, write, steps);
}

const isNumber = (type: BasicType) => ANY_NUMBER.includes(type);
const isQuantity = (type: BasicType) => type === "duration" || type === "size";
const isScalar = (type: BasicType) => !["list", "map", "function", "agent"].includes(type);

/** Empty if no values of these types could be combined. */
export function resultOf(
  operator: tree.BinaryOperator,
  left: Types | undefined,
  right: Types | undefined,
): Types | undefined {
  if (["==", "!=", "in", "not in", "&&", "||"].includes(operator)) return ["boolean"];
  if (operator === "??" || !left?.length || !right?.length) return undefined;
  return [...new Set(left.flatMap((a) => right.flatMap((b) => combined(operator, a, b))))];
}

function combined(operator: tree.BinaryOperator, a: BasicType, b: BasicType): Types {
  const numbers = isNumber(a) && isNumber(b);
  if (/^[<>]/.test(operator)) {
    return numbers || (a === b && (isQuantity(a) || ["string", "datetime", "list"].includes(a))) ? ["boolean"] : [];
  }
  if (numbers) return a !== b || a === "number" ? ["number"] : operator === "/" ? ANY_NUMBER : ["integer"];
  if (operator === "+" && (a === "string" || b === "string")) return isScalar(a) && isScalar(b) ? ["string"] : [];
  if (isQuantity(a) && a === b) return operator === "/" ? ANY_NUMBER : operator === "*" ? [] : [a];
  if (isQuantity(a) && isNumber(b)) return operator === "*" || operator === "/" ? [a] : [];
  const results: Readonly<Record<string, BasicType>> = {
    "list + list": "list",
    "datetime + duration": "datetime",
    "duration + datetime": "datetime",
    "datetime - duration": "datetime",
    "datetime - datetime": "duration",
  };
  const result = operator === "*" && isNumber(a) && isQuantity(b) ? b : results[`${a} ${operator} ${b}`];
  return result ? [result] : [];
}
