import { closest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { MAX_DIAGNOSTICS } from "../../syntax/lexer.ts";
import { isDeclaration } from "../../syntax/tree.ts";
import { ARGS, type Procedure } from "../bindings.ts";
import type { Document, Globals, Import } from "../document.ts";
import type { Part, Unit } from "../unit.ts";
import type { Context } from "./context.ts";
import { type Finding, respelling } from "./finding.ts";

/** Searching thousands of names for each of thousands of mistakes would stall an editor. */
const MOST_SEARCHES = 25;

/** Gives the check for each part of a document. */
export function undefinedNames(document: Document, { tools, lendersTo }: Context): (part: Part) => Finding[] {
  const maybeDeclared = document.fact(maybeDeclaredNames);
  const lent = new Set(lendersTo?.(document).flatMap(({ own }) => namesOf(own)));
  if (document.parts.some(({ unit }) => unit.fact(isScript))) lent.add(ARGS);
  // Any name may be one of a module that cannot be read.
  if (document.imports.some((each) => !each.node.names && !each.node.variable && !isReadable(each))) return () => [];
  const suggestions = new Map<string, string | undefined>();

  const counts = { variables: 0, functions: 0 };

  function closestGlobal(text: string): string | undefined {
    if (!suggestions.has(text) && suggestions.size < MOST_SEARCHES) {
      const declared = [...namesOf(document.globals), ...lent];
      suggestions.set(text, closest(text, [...declared, ...BUILTINS.keys(), ...tools ?? [], "true", "false", "null"]));
    }
    return suggestions.get(text);
  }

  return (part) =>
    part.unit.resolution.free.flatMap(({ name, scope, role, call }): Finding | [] => {
      const site = { part, procedure: scope.procedure };
      if (
        role === "method" || maybeDeclared.has(name.text) || lent.has(name.text) || document.value(name, site)
      ) return [];
      if (
        role === "callee" ? tools?.has(name.text) : role === "receiver" && !document.target(call!, site).receiver
      ) return [];
      if (counts[role === "value" ? "variables" : "functions"]++ >= MAX_DIAGNOSTICS) return [];
      const local = closest(name.text, [...scope.visibleAt(name.start), ...scope.procedure.siblings?.keys() ?? []]);
      const advice = respelling(name, local ?? closestGlobal(name.text));
      if (role !== "callee" && isInGuard(scope.procedure)) {
        const message = `Undefined variable ${
          cite(name.text)
        }, so this guard cannot be evaluated: a deny applies, and an allow does not`;
        return { severity: "warning", code: "undefined", message, span: name, ...advice };
      }
      if (role === "value") {
        return {
          severity: "error",
          code: "undefined",
          message: `Undefined variable ${cite(name.text)}`,
          span: name,
          ...advice,
        };
      }
      // A host may supply a function, under a dotted name too.
      const message = `Unknown function ${cite(part.unit.program.source.slice(call!.callee))}`;
      return { severity: "warning", code: "undefined", message, span: name, ...advice };
    });
}

/** `symbi run` gives it the words of the command line. */
function isScript({ program }: Unit): boolean {
  return !program.items.every(isDeclaration);
}

function isReadable({ module }: Import): boolean {
  return module?.parts.every(({ unit }) => unit.program.status === "complete") ?? false;
}

function namesOf(globals: Globals): string[] {
  return Object.values(globals).flatMap((names) => [...names.keys()]);
}

function isInGuard({ kind, parent }: Procedure): boolean {
  return kind === "guard" || (parent !== undefined && isInGuard(parent));
}

/** A broken statement may be the very one that declares a name. An import that fails has an error of its own. */
export function maybeDeclaredNames({ parts, imports }: Document): Set<string> {
  const imported = imports.flatMap(({ node: { variable, names = [] } }) =>
    variable ?? names.map((each) => each.alias ?? each.name)
  );
  return new Set([...parts.flatMap(({ unit }) => unit.fact(namesInBrokenText)), ...imported.map(({ text }) => text)]);
}

/** Those that stand where a name is declared. */
function namesInBrokenText({ program: { status, tokens } }: Unit): string[] {
  if (status === "complete") return [];
  return tokens.filter(({ kind }, i) =>
    kind === "name" &&
    (/^(?:let|function|fn|behavior|agent|struct|type|enum|memory|import|as)$/.test(tokens[i - 1]?.text) ||
      tokens[i + 1].kind === "=")
  ).map(({ text }) => text);
}
