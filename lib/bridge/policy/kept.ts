/**
 * What a stored decision keeps of its question and of its run, so that it can be put to another policy. Its shape is
 * part of the store's format.
 */

import { Ledger } from "../../eval/ledger.ts";
import type { ScriptMap } from "../../eval/map.ts";
import { fromStored, toStored } from "../../eval/plain.ts";
import type { Encoding, GuardedAction } from "../../project/policy/actions.ts";
import type { RecordShape, Shape } from "../../project/policy/shapes.ts";
import type { Question } from "./decision.ts";

/** As much of a shape as says how a value is given to Cedar. */
interface KeptShape {
  readonly type: Shape["type"];
  readonly element?: KeptShape;
  readonly fields?: [string, KeptShape][];
  readonly others?: KeptShape;
}

/** A project with no policy has only the action's name at hand. */
type Asked = Omit<Question, "encodings"> & { readonly encodings: readonly Encoding[] | GuardedAction };

export interface KeptQuestion extends Omit<Asked, "call" | "particulars"> {
  readonly call?: {
    readonly name: string;
    readonly fingerprint: string;
    readonly args: unknown;
    readonly shape: KeptShape;
  };
  readonly caller: string;
  readonly seen: readonly string[];
  readonly tallies: [tool: string, calls: number, sums: [argument: string, parts: string][]][];
  /** It was asked for the second time, once a person had approved. */
  readonly isApproved?: true;
}

export function keep({ call, particulars: _, ...question }: Asked, ledger: Ledger, isApproved?: true): KeptQuestion {
  return {
    ...question,
    call: call && { ...call, args: toStored(call.args), shape: keptShape(call.shape) },
    caller: ledger.caller,
    seen: [...ledger.seen],
    tallies: Array.from(ledger.tallies, ([tool, { calls, sums }]) => [
      tool,
      calls,
      Array.from(sums, ([name, parts]) => [name, String(parts)]),
    ]),
    isApproved,
  };
}

export function questionIn({ call, ...kept }: KeptQuestion, encodings: readonly Encoding[]): Question {
  return {
    ...kept,
    encodings,
    call: call && { ...call, args: fromStored(call.args) as ScriptMap, shape: shapeIn(call.shape) as RecordShape },
  };
}

export function ledgerIn({ caller, seen, tallies }: KeptQuestion): Ledger {
  const ledger = Object.assign(new Ledger(), { caller });
  ledger.see(seen);
  for (const [tool, calls, sums] of tallies) {
    ledger.tallies.set(tool, { calls, sums: new Map(sums.map(([name, parts]) => [name, BigInt(parts)])) });
  }
  return ledger;
}

function keptShape(shape: Shape): KeptShape {
  if (shape.type === "Set") return { type: "Set", element: keptShape(shape.element) };
  if (shape.type !== "Record") return { type: shape.type };
  const fields = Array.from(shape.fields, ([name, field]): [string, KeptShape] => [name, keptShape(field)]);
  return { type: "Record", fields, others: shape.others && keptShape(shape.others) };
}

function shapeIn({ type, element, fields, others }: KeptShape): Shape {
  return {
    type,
    element: element && shapeIn(element),
    fields: fields && new Map(fields.map(([name, field]) => [name, shapeIn(field)])),
    others: others && shapeIn(others),
  } as Shape;
}
