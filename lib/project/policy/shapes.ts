/** Cedar's types, with what else is known beforehand of a value: which it is, or which names it can be. */

import { withArticle } from "../../base/text.ts";
import type { Names } from "./names.ts";

export interface Text {
  readonly type: "String";
  readonly value?: string;
  readonly names?: Names;
}

export interface Fields {
  readonly fields: ReadonlyMap<string, Shape>;
  readonly optional?: ReadonlySet<string>;
  /** What any other field is, if there can be one, and which of those are meant. */
  readonly others?: Shape;
  readonly names?: Names;
  /** It has whichever field is asked for. */
  readonly hasAll?: true;
}

export interface RecordShape extends Fields {
  readonly type: "Record";
}

export interface Entity extends Fields {
  readonly type: "Entity";
  readonly entity: string;
  readonly id: Text;
}

export type Shape =
  | { readonly type: "Long" | "decimal" | "ipaddr" | "datetime" | "duration" | "any" }
  | { readonly type: "Bool"; readonly value?: boolean }
  | Text
  | { readonly type: "Set"; readonly element: Shape; readonly items?: readonly Shape[] }
  | RecordShape
  | Entity;

export const ANY: Shape = { type: "any" };
export const BOOL: Shape = { type: "Bool" };
export const LONG: Shape = { type: "Long" };
export const DECIMAL: Shape = { type: "decimal" };
export const STRING: Text = { type: "String" };

export function setOf(element: Shape): Shape {
  return { type: "Set", element };
}

export function recordOf(
  fields: Readonly<Record<string, Shape>>,
  more: Omit<Fields, "fields"> = {},
): RecordShape {
  return { type: "Record", fields: new Map(Object.entries(fields)), ...more };
}

export function entityOf(entity: string, id: Text, attributes: Readonly<Record<string, Shape>> = {}): Entity {
  return { ...recordOf(attributes), type: "Entity", entity, id };
}

/** "a Long", "an Agent". */
export function describeShape(shape: Shape): string {
  return withArticle(shape.type === "Entity" ? shape.entity : shape.type);
}
