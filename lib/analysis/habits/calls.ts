/** Builtins that are called as another language's function of that name would be. */

import { epochUnitOf } from "../../base/epoch.ts";
import { cite } from "../../base/text.ts";
import { type Builtin, BUILTINS } from "../../catalog/catalog.ts";
import * as tree from "../../syntax/tree.ts";
import type { Procedure } from "../bindings.ts";
import { nameCalled } from "../positions.ts";
import type { Resolution } from "../resolution.ts";
import { NO_COMPARATOR } from "./messages.ts";
import { fixBy, type Names, type Suspect, suspect } from "./suspect.ts";

/** These give the items of their first argument, or some of them. */
const REORDERING: readonly string[] = ["sort", "sort_by", "filter", "reverse", "slice", "unique"];

const GIVING_PAIRS: readonly string[] = ["entries", "enumerate", "zip"];

export interface BuiltinCall extends Builtin {
  /** With the receiver first. */
  readonly args: readonly tree.Expression[];
  /** Whether nothing hides the builtin. */
  holds(names: Names): boolean;
}

export function builtinCalled(node: tree.Statement, { bindings, siblings }: Procedure): BuiltinCall | undefined {
  const name = node.kind === "call" && nameCalled(node);
  const builtin = name && !bindings.has(name) && !siblings?.has(name.text) && BUILTINS.get(name.text);
  if (!builtin) return undefined;
  const receiver = node.callee.kind === "member" ? node.callee.object : undefined;
  // A name that is no variable is the first half of a dotted one, such as a host's.
  const isValue = (names: Names) =>
    receiver?.kind !== "name" || bindings.has(receiver) || names.isDeclared(receiver.text);
  return {
    ...builtin,
    args: [...receiver ? [receiver] : [], ...node.args.map(({ value }) => value)],
    holds: (names) => !names.isDeclared(name.text) && (!receiver || (isValue(names) && !names.mayBeMethod(name.text))),
  };
}

export function misusedBuiltin(call: tree.Call, procedure: Procedure): Suspect[] {
  if (!/^(?:sort_by|parse_time|format_time)$/.test(nameCalled(call)?.text ?? "")) return [];
  const { signature, args = [], holds } = builtinCalled(call, procedure) ?? {};
  return args.flatMap((argument) => {
    if (signature!.name === "sort_by") {
      const compares = argument.kind === "lambda" && argument.parameters.filter(({ fallback }) => !fallback).length > 1;
      return compares ? suspect("argument", argument, NO_COMPARATOR, { holds }) : [];
    }
    if (argument.kind !== "literal" || argument.scalar.type !== "integer") return [];
    const { value } = argument.scalar;
    const unit = epochUnitOf(value);
    if (!unit) return [];
    const mended = `div(${value}, ${unit.divisor})`;
    const advice = {
      message: `${signature!.name}() takes seconds since 1970, and ${value} looks like ${unit.name}`,
      hint: `Write ${mended}`,
    };
    return suspect("value", argument, advice, { holds, ...fixBy("Convert to seconds", argument, mended) });
  });
}

/** In `for k, v in m.items()`, `k` would be the index and `v` the pair. */
export function pairLoop({ key, item, iterable }: tree.For, procedure: Procedure): Suspect[] {
  if (!key || item.kind !== "name") return [];
  let source = builtinCalled(tree.ungrouped(iterable), procedure);
  while (source?.args[0] && REORDERING.includes(source.signature.name)) {
    source = builtinCalled(source.args[0], procedure);
  }
  if (!source || !GIVING_PAIRS.includes(source.signature.name)) return [];
  const both = { start: key.start, end: item.end };
  const mended = `[${key.text}, ${item.text}]`;
  return [suspect("value", iterable, {
    message: `Here ${cite(key.text)} would be an index, and ${cite(item.text)} a whole pair`,
    hint: `Write for ${mended} in ...`,
  }, { holds: source.holds, ...fixBy("Take each pair apart", both, mended) })];
}

/** The builtin would win, report success and run nothing. */
export function hiddenTools({ free }: Resolution, { tools, isDeclared }: Names): Suspect[] {
  if (!tools?.size) return [];
  return free.flatMap(({ name: { text }, role, scope: { procedure }, call }) => {
    if (role !== "callee" || !tools.has(text) || !BUILTINS.has(text)) return [];
    if (isDeclared(text) || procedure.siblings?.has(text)) return [];
    const { callee, args } = call!;
    const asTool = args.length === 1 && !args[0].name && args[0].value.kind === "record";
    const opening = { start: callee.start, end: args[0]?.value.start };
    return suspect("tool", callee, {
      message: `${cite(text)} is both a builtin and a tool`,
      hint: `For the tool, write tool_call("${text}", {...}). For the builtin, write ${
        args.length > 0 ? `x.${text}(...), with its first argument in front` : `(${text})()`
      }`,
    }, asTool ? fixBy("Call the tool", opening, `tool_call("${text}", `) : {});
  });
}
