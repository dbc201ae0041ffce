/** Where a file changes lists and maps in place, so that they are no longer as they were made. */

import { BUILTINS } from "../../catalog/catalog.ts";
import * as tree from "../../syntax/tree.ts";
import { type Definition, type Document, isVariable, type Site } from "../document.ts";
import { nameCalled, walkOwn } from "../positions.ts";
import type { Unit } from "../unit.ts";
import { writesTo } from "../writes.ts";

export interface Change extends Site {
  /** `field` is `m.f = v`, `item` is `x[k] = v`, and `push` adds to a list. */
  readonly kind: "field" | "item" | "push";
  readonly object: tree.Expression;
  readonly field?: string;
  /** Absent for such as `+=`. */
  readonly value?: tree.Expression;
}

interface Changes {
  readonly byField: ReadonlyMap<string | undefined, readonly Change[]>;
  /** The others, by the name that declares the variable through which they are made. */
  readonly byVariable: ReadonlyMap<tree.Name, readonly Change[]>;
  /** Whether one is made to a list, or to a map, that other code may have built. */
  readonly reach: Readonly<Record<"list" | "map", boolean>>;
}

export function changesOf(document: Document): Changes {
  const all = document.parts.flatMap((part) => part.unit.fact(changesIn).map((change) => ({ ...change, part })));
  const byVariable = new Map<tree.Name, Change[]>();
  const reach = { list: false, map: false };
  const isBuilder = new Map<tree.Name, boolean>();
  const builds = (variable: Definition) =>
    isBuilder.getOrInsertComputed(
      variable.name,
      () =>
        (!variable.binding || variable.binding.origin === "let" || variable.binding.origin === "implicit") &&
        writesTo(variable, document).every(({ node: { value } }) => value.kind === "list" || value.kind === "record"),
    );
  for (const change of all.filter(({ kind }) => kind !== "field")) {
    const variable = change.object.kind === "name" ? document.value(change.object, change) : undefined;
    if (isVariable(variable)) byVariable.getOrInsert(variable.name, []).push(change);
    if (isVariable(variable) && builds(variable)) continue;
    reach.list = true;
    reach.map ||= change.kind === "item";
  }
  return { byField: Map.groupBy(all, ({ field }) => field), byVariable, reach };
}

function adds(callee: tree.Name | undefined): boolean {
  return /^(?:push|insert)$/.test(BUILTINS.get(callee?.text ?? "")?.signature.name ?? "");
}

function changesIn({ resolution }: Unit): Omit<Change, "part">[] {
  const changes: Omit<Change, "part">[] = [];
  for (const procedure of resolution.all) {
    walkOwn(procedure, (node) => {
      if (node.kind === "assignment" && node.target.kind !== "name") {
        const { target, operator } = node;
        const key = target.kind === "member"
          ? target.field
          : target.index.kind === "literal"
          ? target.index
          : undefined;
        const field = tree.wordOf(key);
        const value = operator ? undefined : node.value;
        changes.push({ kind: field === undefined ? "item" : "field", object: target.object, field, value, procedure });
      } else if (node.kind === "call" && adds(nameCalled(node))) {
        const isPositional = node.args.every(({ name }) => !name);
        const object = node.callee.kind === "member" ? node.callee.object : isPositional && node.args[0]?.value || node;
        changes.push({ kind: "push", object, value: isPositional ? node.args.at(-1)?.value : undefined, procedure });
      }
    });
  }
  return changes;
}
