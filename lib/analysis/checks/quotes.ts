/** `"${name}"`, which was meant as a template. */

import { cite } from "../../base/text.ts";
import type * as tree from "../../syntax/tree.ts";
import type { AnyNode } from "../../syntax/walk.ts";
import type { Procedure } from "../bindings.ts";
import { type Document, isVariable } from "../document.ts";
import { nameCalled, walkOwn } from "../positions.ts";
import type { Part, Unit } from "../unit.ts";
import type { Finding } from "./finding.ts";

const PLACEHOLDER = /(?<!\\)\$\{\s*([\p{L}_][\p{L}\p{N}_]*)[^{}]*\}/gu;

/** They are given a placeholder to look for, or the name of a pattern's group. */
const SEARCHES = /^(?:replace|replace_pattern|contains|split|index_of|starts_with|ends_with)$/;

interface Quoted {
  readonly literal: tree.Literal;
  readonly procedure: Procedure;
  readonly placeholders: readonly RegExpExecArray[];
  readonly isSought: boolean;
}

export function quotedTemplates(document: Document, part: Part): Finding[] {
  return part.unit.fact(quotedIn).flatMap(({ literal, procedure, placeholders }): Finding | [] => {
    const isInScope = (name: string) =>
      isLocal(name, literal.start, procedure) || isVariable(document.free(name, { part, procedure }));
    const [meant] = placeholders.find(([whole, name]) => isInScope(name) && !document.fact(sought).has(whole)) ?? [];
    if (!meant) return [];
    const { start, end } = literal;
    const inside = procedure.source.slice({ start: start + 1, end: end - 1 });
    const edits = [{ start, end: start + 1, text: "`" }, { start: end - 1, end, text: "`" }];
    return {
      severity: "warning",
      code: "value",
      message: `In plain quotes, ${cite(meant)} is not filled in`,
      hint: 'Put the text in backticks. To keep it as it is, make it raw text: """..."""',
      fix: /`|^[\r\n]|\$\{[^}]*\\/.test(inside) ? undefined : { title: "Change to a template", edits },
      span: literal,
    };
  });
}

function isLocal(text: string, at: number, procedure: Procedure | undefined): boolean {
  return procedure !== undefined &&
    (procedure.locals.some(({ name, extent }) => name.text === text && extent.start <= at && at <= extent.end) ||
      isLocal(text, at, procedure.parent));
}

/** The placeholders that the file fills in by itself. */
function sought({ parts }: Document): Set<string> {
  const quoted = parts.flatMap(({ unit }) => unit.fact(quotedIn)).filter(({ isSought }) => isSought);
  return new Set(quoted.flatMap(({ placeholders }) => placeholders.map(([whole]) => whole)));
}

function quotedIn({ program: { source }, resolution }: Unit): Quoted[] {
  const quoted: Quoted[] = [];
  for (const procedure of source.text.includes("${") ? resolution.all : []) {
    const searched = new Set<AnyNode>();
    walkOwn(procedure, (node) => {
      if (node.kind === "call" && SEARCHES.test(nameCalled(node)?.text ?? "")) {
        for (const { value } of node.args.slice(node.callee.kind === "name" ? 1 : 0)) searched.add(value);
      }
      if (node.kind !== "literal" || !/^"(?!"")/.test(source.slice(node))) return;
      const placeholders = [...source.slice(node).matchAll(PLACEHOLDER)];
      if (placeholders.length > 0) {
        quoted.push({ literal: node, procedure, placeholders, isSought: searched.has(node) });
      }
    });
  }
  return quoted;
}
