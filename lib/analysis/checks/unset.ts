/** Variables that are read before any assignment, and assignments that miss their variable. */

import { encloses, type Span } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import * as tree from "../../syntax/tree.ts";
import type { Binding } from "../bindings.ts";
import { type Definition, type Document, isVariable, placed } from "../document.ts";
import type { Use } from "../resolution.ts";
import type { Part, Unit } from "../unit.ts";
import { isCompound, ownersIn, type Write, writesTo } from "../writes.ts";
import type { Finding } from "./finding.ts";
import { maybeDeclaredNames } from "./names.ts";

export function unsetReads(document: Document, part: Part): Finding[] {
  return part.unit.fact(firstReads).flatMap((use): Finding | [] => {
    const { name, scope: { procedure } } = use;
    if (!procedure.bindings.has(name) && !document.globals.variables.has(name.text)) return [];
    const variable = document.value(name, { part, procedure });
    if (!isVariable(variable) || !isUnset(use, variable, document, part)) return [];
    if (document.fact(maybeDeclaredNames).has(name.text)) return [];
    return {
      severity: "error",
      code: "undefined",
      message: `Variable ${cite(name.text)} is read before it has a value`,
      hint: `Give it one first, with let ${name.text} = ...`,
      span: name,
    };
  });
}

function isUnset({ name, scope: { procedure } }: Use, variable: Definition, document: Document, part: Part): boolean {
  const { agents, blocks, types, variables } = document.globals;
  const { text } = name;
  if (variable.part.file !== part.file || variable.node?.kind === "import") return false;
  if ([agents, blocks, types].some((names) => names.has(text)) || (variable.binding && variables.has(text))) {
    return false;
  }
  const writes = writesTo(variable, document);
  // Until it is set, the name means the function, and only arithmetic on that is sure to fail.
  const isFunction = document.function(text, { part, procedure }) !== undefined;
  if (isFunction && !writes.some(({ node }) => node.kind === "assignment" && node.target === name)) return false;

  // Code in any other procedure may run at any time, and more than once.
  const isAtHome = (site: Pick<Write, "procedure">) =>
    variable.binding ? site.procedure === variable.binding.owner : site.procedure.kind === "script";
  const mayPrecede = (write: Write) =>
    !isAtHome(write) || !isAtHome({ procedure }) || placed(write.part, write.node).end <= part.start + name.start ||
    (write.part === part && part.unit.fact(loopsIn).some((loop) => encloses(loop, name) && encloses(loop, write.node)));
  const needsValue = (write: Write) => isCompound(write) || (!isFunction && alwaysReads(write.node.value, text));
  return !writes.some((write) => !needsValue(write) && mayPrecede(write));
}

/** Of each implicit local, and of each free name. If the first read may find a value, so may most others. */
function firstReads({ resolution: { uses } }: Unit): Use[] {
  const firsts = new Map<Binding | string, Use>();
  for (const use of uses) {
    const binding = use.scope.procedure.bindings.get(use.name);
    if (use.role === "callee" || use.role === "method" || (binding && binding.origin !== "implicit")) continue;
    if (!firsts.has(binding ?? use.name.text)) firsts.set(binding ?? use.name.text, use);
  }
  return [...firsts.values()];
}

function loopsIn(unit: Unit): Span[] {
  return [...unit.fact(ownersIn).keys()].filter(({ kind }) => kind === "for" || kind === "while");
}

function alwaysReads(node: tree.Expression, text: string): boolean {
  return node.kind === "name" ? node.text === text : surelyEvaluated(node).some((part) => alwaysReads(part, text));
}

function surelyEvaluated(node: tree.Expression): readonly tree.Expression[] {
  switch (node.kind) {
    case "group":
      return [node.inner];
    case "unary":
      return [node.operand];
    case "binary":
      return ["&&", "||", "??"].includes(node.rest[0].operator)
        ? [node.first]
        : [node.first, ...node.rest.map(({ operand }) => operand)];
    case "list":
      return node.items.map(tree.unspread);
    case "template":
      return node.values;
    case "slice":
    case "member":
      return [node.object];
    case "call":
      return [...node.callee.kind === "name" ? [] : [node.callee], ...node.args.map(({ value }) => value)];
    default:
      return [];
  }
}
