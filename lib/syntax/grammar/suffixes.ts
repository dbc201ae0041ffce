/** What can follow an operand: fields, items, slices and calls. */

import type * as tree from "../tree.ts";
import {
  commaList,
  enclosed,
  failure,
  is,
  isPairBefore,
  type Parser,
  primitive,
  run,
  success,
  when,
  word,
} from "./combinators.ts";

type Bounds = Pick<tree.Slice, "from" | "to">;

const field = word('a field name after "."');

export function withSuffixes(
  primary: Parser<tree.Expression>,
  expression: Parser<tree.Expression>,
  argument: Parser<tree.Argument>,
): Parser<tree.Expression> {
  const index = enclosed("[", indexOrBounds(expression));
  const args = commaList("(", argument, "required");
  return primitive((state, first) => {
    const head = run(primary, state, first);
    if (!head.status) return head;
    let { value: object, index: at } = head;
    const { start } = object;
    let isChain = false;
    for (let length = 1;; length++) {
      const { kind, startsLine } = state.tokens[at];
      const optional = kind === "?." || undefined;
      if (optional ? state.tokens[at + 1].kind === "[" : kind === "[" && !state.breaksBefore(at)) {
        const reply = run(index, state, optional ? at + 1 : at);
        if (!reply.status) return reply;
        const { content, end } = reply.value;
        object = "kind" in content
          ? { kind: "index", object, index: content, optional, start, end }
          : { kind: "slice", object, ...content, optional, start, end };
        at = reply.index;
      } else if (kind === "." || optional) {
        const reply = run(field, state, at + 1);
        if (!reply.status) return reply;
        object = { kind: "member", object, field: reply.value, optional, start, end: reply.value.end };
        at = reply.index;
      } else if (kind === "(" && !state.breaksBefore(at) && !(startsLine && isPairBefore(state, at, ":"))) {
        const reply = run(args, state, at);
        if (!reply.status) return reply;
        object = { kind: "call", callee: object, args: reply.value.content, start, end: reply.value.end };
        at = reply.index;
      } else if (isChain) return success(at, { kind: "chain", inner: object, start, end: object.end });
      else return length === 1 ? head : success(at, object);
      isChain ||= kind === "?.";
      state.checkDepth(at - 1, length >> 1);
    }
  });
}

function indexOrBounds(expression: Parser<tree.Expression>): Parser<tree.Expression | Bounds> {
  const lower = when((state, at) => !is(":")(state, at), expression);
  const upper = when((state, at) => !is("]")(state, at), expression);
  const noStep = (at: number) => failure<never>(at, '"]"', "A slice has no step. To go backwards, use reverse()");
  return primitive<tree.Expression | Bounds>((state, at) => {
    if (is("::")(state, at)) return noStep(at);
    const from = run(lower, state, at);
    if (!from.status) return from;
    if (!is(":")(state, from.index)) return success(from.index, from.value!);
    const to = run(upper, state, from.index + 1);
    if (!to.status) return to;
    return is(":")(state, to.index) ? noStep(to.index) : success(to.index, { from: from.value, to: to.value });
  });
}
