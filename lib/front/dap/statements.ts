/** The places where code can stop. The compiler calls `reach` at the same ones. */

import { resolve } from "../../analysis/resolve.ts";
import type { Source, Span } from "../../base/source.ts";
import { parse } from "../../syntax/parse.ts";
import { SKIP, walk } from "../../syntax/walk.ts";

/** Both count from 0, and a column counts UTF-16 units, as the protocol's do. */
export interface Point {
  readonly line: number;
  readonly column: number;
}

export interface Statement extends Span, Point {
  readonly lastLine: number;
}

export function pointAt(source: Source, offset: number): Point {
  return { line: source.position(offset).line - 1, column: Math.max(0, offset - source.lineAround(offset).start) };
}

/** In the order of the text. */
export function statementsIn(source: Source): Statement[] {
  const found: Span[] = [];
  for (const { body } of resolve(parse(source)).all) {
    walk([body], (node, parent, field) => {
      const isReached = !parent || parent.kind === "block" || (parent.kind === "match" && field === "body");
      if (isReached && node.kind !== "block") found.push(node);
      // Each of these is a procedure of its own.
      if (node.kind === "lambda" || node.kind === "function") return SKIP;
    });
  }
  // The start of a line is its own column 0, which spares counting the code points of a long one again and again.
  const lineOf = (offset: number) => pointAt(source, source.lineAround(offset).start).line;
  return found.sort((a, b) => a.start - b.start).map(({ start, end }) => (
    { start, end, line: lineOf(start), column: start - source.lineAround(start).start, lastLine: lineOf(end) }
  ));
}

/** The statement that a breakpoint means: the first from there on, unless it is in the middle of a simple one. */
export function statementFor(statements: readonly Statement[], { line, column }: Point): Statement | undefined {
  const at = statements.findIndex((each) => each.line > line || (each.line === line && each.column >= column));
  const [before, next] = at < 0 ? [statements.at(-1), undefined] : [statements[at - 1], statements[at]];
  if (next?.line === line) return next;
  return before && before.lastLine >= line && !(next && next.start < before.end) ? before : next;
}
