/** Where the variables get their values that no `let` and no annotation tells of. */

import * as tree from "../../syntax/tree.ts";
import type { Procedure } from "../bindings.ts";
import { walkOwn } from "../positions.ts";
import type { Unit } from "../unit.ts";

export type Origin =
  & { readonly procedure: Procedure }
  & (
    | { readonly kind: "loop"; readonly loop: tree.For }
    | { readonly kind: "pattern"; readonly pattern: tree.Pattern; readonly subject: tree.Expression }
    | { readonly kind: "caught" }
    /** A parameter of a lambda that is written as an argument. */
    | { readonly kind: "callback"; readonly call: tree.Call; readonly lambda: tree.Lambda }
  );

/** By the name that declares the variable. */
export function originsIn({ resolution }: Unit): Map<tree.Name, Origin> {
  const origins = new Map<tree.Name, Origin>();
  for (const procedure of resolution.all) {
    const matching = (pattern: tree.Pattern | undefined, subject: tree.Expression) => {
      const inner = pattern?.kind === "variant" && pattern.name.text !== "Err" && pattern.name.text !== "Error"
        ? pattern.parts[0]
        : pattern;
      if (inner?.kind === "name") origins.set(inner, { kind: "pattern", pattern: pattern!, subject, procedure });
    };
    walkOwn(procedure, (node) => {
      if (node.kind === "for") {
        for (const name of [node.key ?? [], tree.namesIn(node.item)].flat()) {
          origins.set(name, { kind: "loop", loop: node, procedure });
        }
      } else if (node.kind === "if") node.branches.forEach(({ pattern, condition }) => matching(pattern, condition));
      else if (node.kind === "match") node.arms.forEach(({ pattern }) => matching(pattern, node.subject));
      else if (node.kind === "try") {
        for (const { name } of node.handlers) if (name) origins.set(name, { kind: "caught", procedure });
      } else if (node.kind === "call") {
        for (const lambda of node.args.map(({ value }) => value).filter((value) => value.kind === "lambda")) {
          for (const { name } of lambda.parameters) {
            origins.set(name, { kind: "callback", call: node, lambda, procedure });
          }
        }
      }
    });
  }
  return origins;
}

/** The values of each procedure's `return` statements. */
export function returnsIn({ resolution }: Unit): Map<Procedure, (tree.Expression | undefined)[]> {
  const returns = new Map<Procedure, (tree.Expression | undefined)[]>();
  for (const procedure of resolution.all) {
    walkOwn(procedure, (node) => node.kind === "return" && returns.getOrInsert(procedure, []).push(node.value));
  }
  return returns;
}
