import { Failure, throwIfAny } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import { cite } from "../../base/text.ts";
import { parse } from "../../syntax/parse.ts";
import * as tree from "../../syntax/tree.ts";
import { SKIP, walk } from "../../syntax/walk.ts";

const STATEMENTS: ReadonlySet<tree.Item["kind"]> = new Set(
  ["let", "unpack", "return", "throw", "break", "continue", "while", "for", "require"] as const,
);

/** Reads what the user has asked to have evaluated. */
export function readExpression(text: string): { source: Source; expression: tree.Expression } {
  const { source, items, diagnostics } = parse(new Source("<expression>", text));
  throwIfAny(diagnostics);
  const [item] = items;
  if (items.length !== 1 || tree.isDeclaration(item) || STATEMENTS.has(item.kind)) {
    throw new Failure("syntax", `Cannot evaluate ${cite(text)}: it is not one expression`);
  }
  walk(items, ({ kind }) => {
    if (kind === "lambda") return SKIP;
    if (kind !== "assignment") return;
    throw new Failure("syntax", `Cannot evaluate ${cite(text)}: the debugger assigns nothing`, 'To compare, use "=="');
  });
  return { source, expression: item as tree.Expression };
}
