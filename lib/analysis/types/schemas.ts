/** What a tool's manifest says of its arguments and its output. */

import { type Field, listOf, plain, type Type, union, widened } from "./type.ts";

export interface ArgumentSchema {
  /** A basic one. */
  readonly type: string;
  readonly position?: number;
  readonly required?: boolean;
  readonly default?: unknown;
  readonly allowed?: readonly unknown[];
  readonly items?: ArgumentSchema;
  readonly fields?: Readonly<Record<string, ArgumentSchema>>;
}

export interface ToolSchema {
  /** In order. */
  readonly args: Readonly<Record<string, ArgumentSchema>>;
  /** The JSON Schema of what a call by its name gives. */
  readonly results?: unknown;
}

const DEEPEST = 16;

export function typeOfSchema(schema: unknown, depth: number = DEEPEST): Type {
  if (typeof schema !== "object" || schema === null || depth === 0) return undefined;
  const { type, items, prefixItems, properties } = schema as Record<string, unknown>;
  return union(
    [type].flat().map((name): Type => {
      if (name === "array") return listOf(prefixItems ? undefined : typeOfSchema(items, depth - 1));
      if (name === "number") return widened([name]);
      if (name === "string" || name === "integer" || name === "boolean" || name === "null") return plain(name);
      if (name !== "object") return undefined;
      const fields = new Map<string, Field>(
        Object.entries(properties ?? {}).map(([key, part]) => [key, { type: () => typeOfSchema(part, depth - 1) }]),
      );
      return [{ basic: "map", fields, extent: "described" }];
    }),
  );
}
