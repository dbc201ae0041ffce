/** The fields of what stands before a dot, and the options of the call around a cursor. */

import { takesOptionsAt } from "../../analysis/checks/options.ts";
import type { Site } from "../../analysis/document.ts";
import { walkOwn } from "../../analysis/positions.ts";
import type { Inference } from "../../analysis/types/inference.ts";
import type { Field, Type } from "../../analysis/types/type.ts";
import type { OptionTypes } from "../../catalog/entry.ts";
import type * as tree from "../../syntax/tree.ts";
import type { AnyNode } from "../../syntax/walk.ts";

interface FieldInSight extends Pick<Field, "origin"> {
  readonly name: string;
  readonly type: Type;
}

/** The innermost node around an offset that passes a test. It is given the offset within its unit. */
function around<T extends AnyNode>(
  { document }: Inference,
  offset: number,
  isWanted: (node: AnyNode, at: number) => boolean,
): { node: T; site: Site } | undefined {
  const part = document.partAt(offset);
  const at = offset - part.start;
  let found: { node: T; site: Site } | undefined;
  for (const procedure of part.unit.resolution.all) {
    walkOwn(procedure, (node) => {
      if (node.start <= at && at <= node.end && isWanted(node, at)) {
        found = { node: node as T, site: { part, procedure } };
      }
    });
  }
  return found;
}

/** Those of the value whose field is named at an offset. */
export function fieldsAt(inference: Inference, offset: number): { member?: tree.Member; fields: FieldInSight[] } {
  const { node: member, site } =
    around<tree.Member>(inference, offset, (node, at) => node.kind === "member" && node.field.start <= at) ?? {};
  const object = member && inference.typeOf(member.object, site!);
  const fields = [...Map.groupBy(object?.flatMap(({ fields }) => [...fields ?? []]) ?? [], ([name]) => name)]
    .map(([name, [[, { origin }]]]) => {
      const having = object!.filter(({ fields }) => fields?.has(name));
      return { name, origin, type: inference.fieldOf(having, name) };
    });
  return { member, fields };
}

export function fieldAt(inference: Inference, offset: number): FieldInSight | undefined {
  const { member, fields } = fieldsAt(inference, offset);
  return fields.find(({ name }) => name === member?.field.text);
}

/** The options that the record at an offset does not have yet, if a builtin is given it. */
export function absentOptionsAt(inference: Inference, offset: number): OptionTypes | undefined {
  const { node: record } = around<tree.RecordLiteral>(inference, offset, ({ kind }) => kind === "record") ?? {};
  const { node: call, site } = around<tree.Call>(
    inference,
    offset,
    (node) => node.kind === "call" && node.args.some(({ value }) => value === record),
  ) ?? {};
  const { builtin, args } = call && inference.builtinCall(call, site!) || {};
  if (!builtin || !takesOptionsAt(builtin, args!.indexOf(record), args!.filter(Boolean).length)) return undefined;
  const given = record!.entries.map(({ key }) => key?.kind === "name" && key.text);
  return Object.fromEntries(Object.entries(builtin.entry.options!).filter(([name]) => !given.includes(name)));
}
