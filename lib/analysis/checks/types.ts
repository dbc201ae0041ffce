/** Values that cannot be of the type that their place needs, whatever happens at run time. */

import { cite } from "../../base/text.ts";
import type * as tree from "../../syntax/tree.ts";
import type { Procedure } from "../bindings.ts";
import type { Site } from "../document.ts";
import { resultsOf } from "../flow.ts";
import { annotated } from "../types/annotations.ts";
import type { Inference } from "../types/inference.ts";
import { resultOf } from "../types/operators.ts";
import { isNoneOf, mayBe } from "../types/type.ts";
import type { Part, Unit } from "../unit.ts";
import { ownersIn } from "../writes.ts";
import { describe, violations, wrongStruct } from "./annotations.ts";
import type { Finding } from "./finding.ts";

type Typed =
  | tree.Let
  | tree.Unpack
  | tree.Assignment
  | tree.Return
  | tree.Binary
  | tree.RecordLiteral
  | tree.For
  | tree.Block;

/** Statements that give no value of their own. */
const VALUELESS: readonly string[] = ["let", "unpack", "function", "for", "while", "require"];

export function wrongTypes(inference: Inference, part: Part): Finding[] {
  return part.unit.fact(typedNodes).flatMap(({ node, procedure }) => {
    const site = { part, procedure };
    const expect = (subject: string, type: tree.Type | undefined, value: tree.Expression) =>
      violations(() => subject, type, value, inference, site);
    const expectResult = (value: tree.Expression) =>
      expect(`The result of ${procedure.name}()`, procedure.returns, value);
    switch (node.kind) {
      case "let":
        return expect(`Variable ${cite(node.name.text)}`, node.type, node.value);
      case "unpack": {
        const wanted = node.target.kind === "list target" ? ["list"] as const : ["map", "agent"] as const;
        const found = inference.typeOf(node.value, site);
        if (!isNoneOf(found, wanted)) {
          return expect("The value", node.type, node.value);
        }
        const message = `Cannot take ${describe(found)} apart as a ${wanted[0]}`;
        return [{ severity: "error", code: "type", message, span: node.value }];
      }
      case "assignment": {
        const { name, type } = procedure.bindings.get(node.target as tree.Name)!;
        return expect(`Variable ${cite(name.text)}`, type, node.value);
      }
      case "return":
        return expectResult(node.value!);
      case "block": {
        const values = resultsOf(node).filter(({ kind }) => !VALUELESS.includes(kind)) as tree.Expression[];
        return [...values.flatMap(expectResult), ...missingResult(node, procedure, inference, part)];
      }
      case "record":
        return wrongStruct(node, inference, site);
      case "binary":
        return wrongOperands(node, inference, site);
      case "for":
        return wrongIterable(node, inference, site);
    }
  });
}

/** Where there is a `return` or a `throw`, the end of the body may be out of reach in ways that cannot be told. */
function missingResult({ statements }: tree.Block, procedure: Procedure, inference: Inference, part: Part): Finding[] {
  const last = statements.at(-1);
  // An agent without statements answers through a model, and a loop may be meant never to end.
  if (last ? !VALUELESS.includes(last.kind) || last.kind === "while" : isAgent(procedure, part)) return [];
  const wanted = annotated(procedure.returns, inference.document);
  if (mayBe(wanted, "null") || part.unit.fact(leavingEarly).has(procedure)) return [];
  const message = `The result of ${procedure.name}() must be ${describe(wanted)}, but it gives none`;
  return [{ severity: "error", code: "type", message, span: procedure.returns! }];
}

function isAgent(procedure: Procedure, { unit: { resolution } }: Part): boolean {
  return resolution.procedures.entries().some(([node, each]) => each === procedure && node.kind === "agent");
}

function leavingEarly(unit: Unit): Set<Procedure> {
  return new Set(
    unit.fact(ownersIn).entries().filter(([{ kind }]) => kind === "return" || kind === "throw").map(([, owner]) =>
      owner
    ),
  );
}

function wrongIterable({ iterable }: tree.For, inference: Inference, site: Site): Finding[] {
  const found = inference.typeOf(iterable, site);
  if (!isNoneOf(found, ["list", "map", "string"])) return [];
  const hint = mayBe(found, "integer") ? "Use range() to count" : undefined;
  return [{ severity: "error", code: "type", message: `Cannot loop over ${describe(found)}`, hint, span: iterable }];
}

function wrongOperands({ first, rest }: tree.Binary, inference: Inference, site: Site): Finding[] {
  let left = inference.typeOf(first, site);
  for (const { operator, operand } of rest) {
    const right = left && inference.typeOf(operand, site);
    const result = resultOf(operator, left, right);
    if (result?.length === 0) {
      const message = `Cannot apply ${cite(operator)} to ${describe(left)} and ${describe(right)}`;
      return [{ severity: "error", code: "type", message, span: { start: first.start, end: operand.end } }];
    }
    left = result;
  }
  return [];
}

/** The nodes that could be found wrong. A block is among them if it is a body that must give a result. */
function typedNodes(unit: Unit): { node: Typed; procedure: Procedure }[] {
  return [...unit.fact(ownersIn)].filter(([node, procedure]) => {
    if (node.kind === "let" || node.kind === "record") return node.type;
    if (node.kind === "return") return node.value && procedure.returns;
    if (node.kind === "block") return node === procedure.body && procedure.returns;
    if (node.kind === "assignment") return !node.operator && procedure.bindings.get(node.target as tree.Name)?.type;
    return node.kind === "for" || node.kind === "unpack" ||
      (node.kind === "binary" && /^(?:[-+*/%]|[<>]=?)$/.test(node.rest[0].operator));
  }).map(([node, procedure]) => ({ node: node as Typed, procedure }));
}
