/** Variables, fields and items, as things that can be read and assigned. Their parts have been evaluated once. */

import type { Span } from "../../base/source.ts";
import type * as tree from "../../syntax/tree.ts";
import { FieldSite, findItem, readItem, writeItem } from "../access.ts";
import { appendAt, growthAt } from "../append.ts";
import { type Emitter, type Operand, unknown } from "./emitter.ts";

export interface Place {
  read(): Operand;
  write(value: Operand, span: Span): void;
  /** Absent if it cannot have a `Growth`. */
  readonly growing?: {
    /** The code of the one that it has now, if any. */
    growth(): string;
    /** Gives code that leaves `old + added` in the place, and gives that. */
    append(old: string, added: string, isKept: boolean, span: Span): string;
  };
}

export function variablePlace({ variables }: Emitter, name: tree.Name): Place {
  const growth = variables.growthOf(name);
  return {
    read: () => variables.read(name),
    write: (value, span) => variables.assign(name, value, span),
    growing: growth ? { growth: () => growth, append: (...args) => variables.append(name, ...args) } : undefined,
  };
}

export function fieldPlace(out: Emitter, node: tree.Member, object: string, lenient: boolean): Place {
  const site = out.constant(new FieldSite(node.field.text, lenient, out.borrowing.isBorrowed(node)));
  const [remembered, slot] = [`(${object})?.shape === ${site}.shape`, `(${object}).slots[${site}.slot]`];
  return {
    read: () =>
      unknown(out.temporary(`${remembered} ? ${slot} : ${out.located(node.field, `${site}.read(${object}, cx)`)}`)),
    write(operand) {
      const value = out.boxed(operand);
      out.line(`if (${remembered}) ${slot} = ${value};`);
      out.line(`else ${out.located(node.field, `${site}.write(${object}, ${value})`)};`);
    },
    growing: growingAt(out, node, object, `${site}.key`),
  };
}

export function itemPlace(out: Emitter, node: tree.Index, object: string, index: string, lenient: boolean): Place {
  const inList =
    `Array.isArray(${object}) && typeof ${index} === "number" && ${index} >= 0 && ${index} < (${object}).length`;
  return {
    read() {
      const args = [object, index, "cx", String(out.borrowing.isBorrowed(node))];
      const general = lenient ? `${out.call(findItem, ...args)} ?? null` : out.call(readItem, ...args);
      return unknown(out.temporary(`${inList} ? (${object})[${index}] : ${out.located(node, general)}`));
    },
    write(operand) {
      const value = out.boxed(operand);
      out.line(`if (${inList}) (${object})[${index}] = ${value};`);
      out.line(`else ${out.located(node, out.call(writeItem, object, index, value, "cx"))};`);
    },
    growing: growingAt(out, node, object, index),
  };
}

function growingAt(out: Emitter, node: Span, object: string, key: string): Place["growing"] {
  return {
    growth: () => out.call(growthAt, object, key),
    append: (old, added, isKept) => out.located(node, out.call(appendAt, object, key, old, added, `${isKept}`, "cx")),
  };
}
