import { readTemplate } from "../literals.ts";
import type * as tree from "../tree.ts";
import { failure, nested, type Parser, primitive, run, success } from "./combinators.ts";

/** From its head to its tail. */
export function template(expression: Parser<tree.Expression>): Parser<tree.Template> {
  const value = nested(expression, "bracket");
  return primitive((state, first) => {
    const { tokens } = state;
    const pieces: string[] = [];
    const values: tree.Expression[] = [];
    let at = first;
    while (tokens[at].kind !== "template tail") {
      pieces.push(tokens[at].text.slice(1, -2));
      const reply = run(value, state, at + 1);
      if (!reply.status) return reply;
      values.push(reply.value);
      at = reply.index;
      const { kind } = tokens[at];
      if (kind === "template middle" || kind === "template tail") continue;
      return failure(
        at,
        '"}" after the value',
        kind === ":" ? 'To format it, write ${format("{:.2f}", x)}' : undefined,
      );
    }
    const texts = readTemplate([...pieces, tokens[at].text.slice(1, -1)]);
    return success(at + 1, { kind: "template", texts, values, start: tokens[first].start, end: tokens[at].end });
  });
}
