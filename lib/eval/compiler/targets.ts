/** Gives the variables of a `let` or a `for` their values, taking lists and maps apart on the way. */

import * as tree from "../../syntax/tree.ts";
import { FieldSite, readSlice } from "../access.ts";
import { otherEntries, requireFields, requireItems } from "../spreading.ts";
import { type Emitter, unknown } from "./emitter.ts";

/** Every part is read before any variable is set, so that one that is missing changes nothing. */
export function emitUnpacking(out: Emitter, target: tree.MapTarget | tree.ListTarget, value: string): void {
  out.scoped(() => {
    const parts = partsOf(out, target, value).filter(([{ text }]) => text !== "_");
    for (const [name, part] of parts) out.variables.declare(name, unknown(part));
  });
}

function partsOf(out: Emitter, target: tree.Target, code: string): [tree.Name, string][] {
  const value = out.temporary(code);
  if (target.kind === "name") return [[target, value]];
  const { rest } = target;
  const hasRest = String(rest !== undefined);
  const withRest = (parts: [tree.Name, string][], others: string) =>
    rest && rest.text !== "_" ? [...parts, ...partsOf(out, rest, out.located(rest, others))] : parts;

  if (target.kind === "list target") {
    const count = String(target.parts.length);
    out.line(`${out.located(target, out.call(requireItems, value, count, hasRest))};`);
    const parts = target.parts.flatMap((part, i) => partsOf(out, part, `${value}[${i}]`));
    return withRest(parts, out.call(readSlice, value, count, "null", "cx"));
  }
  out.line(`${out.located(target, out.call(requireFields, value, hasRest))};`);
  const keys = target.parts.map((part) => part.key ?? part.target);
  const parts = target.parts.flatMap((part, i) => {
    const site = out.constant(new FieldSite(tree.wordOf(keys[i])!, false));
    return partsOf(out, part.target, out.located(keys[i], `${site}.read(${value}, cx)`));
  });
  return withRest(parts, out.call(otherEntries, value, out.constant(new Set(keys.map(tree.wordOf))), "cx"));
}
