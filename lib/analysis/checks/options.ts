/** The maps of options that builtins take, against the keys in the catalog. */

import { cite, listed } from "../../base/text.ts";
import type { Builtin } from "../../catalog/catalog.ts";
import type { OptionTypes } from "../../catalog/entry.ts";
import * as tree from "../../syntax/tree.ts";
import { locationOf, type Site } from "../document.ts";
import type { Inference } from "../types/inference.ts";
import { widened } from "../types/type.ts";
import { mismatch } from "./annotations.ts";
import { type Finding, nearest } from "./finding.ts";

export function wrongOptions(call: tree.Call, inference: Inference, site: Site): Finding[] {
  const { meaning } = inference.document.target(call, site);
  const { options, itemOptions } = meaning?.kind === "builtin" ? meaning.builtin.entry : {};
  const { builtin, args } = (options ?? itemOptions) && inference.builtinCall(call, site) || {};
  if (!builtin || !args) return [];
  const given = args.filter((each) => each !== undefined);
  const maps = args.flatMap((each, i) => each && takesOptionsAt(builtin, i, given.length) ? each : []);
  const values = [
    ...given,
    ...maps.flatMap((map) => map.kind === "record" ? map.entries.map(({ value }) => value) : []),
  ];
  const items = values.flatMap((value) => itemOptions && value.kind === "list" ? value.items : [])
    .filter((item) => item.kind !== "spread");
  const { name } = builtin.signature;
  return [
    ...maps.flatMap((map) => wrongEntries(name, map, options!, inference, site)),
    ...items.flatMap((item) => wrongEntries(name, item, itemOptions!, inference, site)),
  ];
}

/** Before a message, a map is the recipient and not the map form of the call. */
export function takesOptionsAt({ entry: { options }, signature }: Builtin, index: number, count: number): boolean {
  const { name, types } = signature.parameters[index] ?? {};
  return options !== undefined && types?.includes("map") === true && !(count > 1 && options[name]?.includes("map"));
}

function wrongEntries(
  callee: string,
  map: tree.Expression,
  known: OptionTypes,
  inference: Inference,
  site: Site,
): Finding[] {
  const [written, ...others] = inference.typeOf(map, site)?.map(({ written }) => written) ?? [];
  if (!written || others.length > 0) return [];
  const names = Object.keys(known);
  return written.node.entries.flatMap(({ key, value }): Finding | Finding[] => {
    const text = tree.wordOf(key);
    if (!key || text === undefined) return [];
    const isInPlace = written.node === map;
    if (names.includes(text)) {
      const wanted = widened([...known[text], "null"]);
      return isInPlace ? mismatch(() => `Option ${cite(text)} of ${callee}()`, wanted, value, inference, site) : [];
    }
    const { hint = `It has ${listed(names.map(cite), "and")}`, fix } = nearest({ ...key, text }, names);
    const finding = { code: "value", message: `${callee}() has no option ${cite(text)}`, hint } as const;
    if (isInPlace) return { ...finding, severity: "error", span: key, fix: key.kind === "name" ? fix : undefined };
    // It could have been removed on the way.
    const related = [{ message: `${cite(text)} is given here`, location: locationOf(written.part, key) }];
    return { ...finding, severity: "warning", span: map, related };
  });
}
