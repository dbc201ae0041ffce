/** Checking values against type annotations. A type that is not known is not checked. */

import { basicTypeNamed, notOneOf, OPTIONS } from "../analysis/type_names.ts";
import { Failure } from "../base/diagnostic.ts";
import { suggest } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import type { BasicType } from "../catalog/signature.ts";
import * as tree from "../syntax/tree.ts";
import { FRACTION_HINT } from "./access.ts";
import type { RunContext } from "./context.ts";
import type { Definitions } from "./definitions.ts";
import { ScriptMap } from "./map.ts";
import { describe, Float, IS_OF_TYPE, type Value } from "./values.ts";

/** The basic type that an annotation names, in either dialect's spelling, unless the session declares that name. */
export function basicTypeOf({ name }: tree.Type, { types }: Definitions): BasicType | undefined {
  return types.get(name.text) ? undefined : basicTypeNamed(name.text);
}

/** Whether it allows null, and as a field may be left out. */
export function isOption({ name, optional }: tree.Type): boolean {
  return optional || OPTIONS.includes(name.text);
}

export function showType({ name, args, optional }: tree.Type): string {
  return name.text + (args.length > 0 ? `<${args.map(showType).join(", ")}>` : "") + (optional ? "?" : "");
}

/** `subject` names what is being checked, as in `Argument "n" of f()`. */
export function checkType(value: Value, type: tree.Type, subject: string, cx: RunContext): void {
  const found = mismatch(value, type, cx);
  if (found === undefined) return;
  const fraction = value instanceof Float && basicTypeOf(type, cx.definitions) === "integer";
  throw new Failure(
    "type",
    `${subject} must be ${showType(type)}, but is ${found}`,
    fraction ? FRACTION_HINT : undefined,
  );
}

/** A literal of a declared struct may have no other fields, since one would most likely be a misspelling. */
export function checkStruct(record: ScriptMap, struct: tree.Struct, cx: RunContext): void {
  const names = struct.fields.map(({ name }) => name.text);
  const stray = record.keys().find((key) => !names.includes(key));
  if (stray !== undefined) {
    throw new Failure("type", `${struct.name.text} has no field ${cite(stray)}`, suggest(stray, names));
  }
  const found = structMismatch(record, struct, cx);
  if (found) throw new Failure("type", `Cannot make ${struct.name.text} from ${found}`);
}

/** Whether a literal of the struct could have made the map. */
export function isInstance(record: ScriptMap, struct: tree.Struct, cx: RunContext): boolean {
  const names = struct.fields.map(({ name }) => name.text);
  return record.keys().every((key) => names.includes(key)) && !structMismatch(record, struct, cx);
}

/** What the value is, if it is not of the type. */
export function mismatch(value: Value, type: tree.Type, cx: RunContext): string | undefined {
  const { name, args, optional } = type;
  if (optional && value === null) return undefined;
  const declared = cx.definitions.types.get(name.text)?.node;
  if (declared?.kind === "alias") return mismatch(value, declared.type, cx);
  if (declared?.kind === "enum") return enumMismatch(value, declared, cx);
  if (declared) return value instanceof ScriptMap ? structMismatch(value, declared, cx) : describe(value);
  if (OPTIONS.includes(name.text)) {
    return value === null || args.length === 0 ? undefined : mismatch(value, args[0], cx);
  }

  const basic = basicTypeOf(type, cx.definitions);
  if (basic && !IS_OF_TYPE[basic](value)) return describe(value);
  if (args.length === 0) return undefined;
  const parts = basic === "list" ? (value as Value[]).entries() : basic === "map" ? value as ScriptMap : [];
  for (const [key, item] of parts) {
    cx.charge(1);
    const found = mismatch(item, args[args.length - 1], cx);
    if (found) return `${describe(value)} whose ${typeof key === "string" ? cite(key) : `item ${key}`} is ${found}`;
  }
  return undefined;
}

function enumMismatch(value: Value, declared: tree.Enum, cx: RunContext): string | undefined {
  if (typeof value !== "string") return describe(value);
  cx.charge(declared.cases.length);
  return declared.cases.some((each) => tree.wordOf(each) === value)
    ? undefined
    : notOneOf(value, tree.casesOf(declared));
}

/** The value of `Level.low`. */
export function enumValue(declared: tree.Enum, name: string): string | Failure {
  const cases = tree.casesOf(declared);
  if (cases.includes(name)) return name;
  return new Failure("missing", `${declared.name.text} has no value ${cite(name)}`, suggest(name, cases));
}

function structMismatch(record: ScriptMap, { fields }: tree.Struct, cx: RunContext): string | undefined {
  cx.charge(fields.length);
  for (const { name, type } of fields) {
    const field = record.peek(name.text);
    if (field === undefined) {
      if (!type || !isOption(type)) {
        return `a map without the field ${cite(name.text)}`;
      }
    } else if (type) {
      const found = mismatch(field, type, cx);
      if (found) return `a map whose ${cite(name.text)} is ${found}, not ${showType(type)}`;
    }
  }
  return undefined;
}
