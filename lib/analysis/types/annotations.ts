/** The types that annotations stand for. */

import { Source } from "../../base/source.ts";
import { parse } from "../../syntax/parse.ts";
import type * as tree from "../../syntax/tree.ts";
import type { Definition, Document } from "../document.ts";
import { basicTypeNamed, OPTIONS } from "../type_names.ts";
import { plain, type Type, type Variant, widened } from "./type.ts";

/** A chain of aliases, or of lists in lists, is followed no further. */
const MOST_STEPS = 16;

type Extent = NonNullable<Variant["extent"]>;

/** An annotation without its aliases and options, and whether one of those allows null. */
export function unwrapped(
  annotation: tree.Type,
  { globals }: Document,
): { type: tree.Type; optional: boolean } | undefined {
  let type: tree.Type | undefined = annotation;
  let optional = false;
  for (let steps = MOST_STEPS; type && steps > 0; steps--) {
    const declared: tree.Item | undefined = globals.types.get(type.name.text)?.node;
    optional ||= type.optional;
    if (declared?.kind === "alias") type = declared.type;
    else if (!declared && OPTIONS.includes(type.name.text)) [type, optional] = [type.args[0], true];
    else return { type, optional };
  }
  return undefined;
}

/** What an annotation lets through. A struct lets other fields through too, but a model's reply has exactly its own. */
export function annotated(
  annotation: tree.Type | undefined,
  document: Document,
  extent: Extent = "described",
  steps: number = MOST_STEPS,
): Type {
  const { type, optional } = steps > 0 && annotation && unwrapped(annotation, document) || {};
  if (!type) return undefined;
  const declared = document.globals.types.get(type.name.text);
  const basic = basicTypeNamed(type.name.text);
  const variants = declared
    ? instanceOf(declared, document, extent)
    : basic === "list" || basic === "map"
    ? [{ basic, items: annotated(type.args.at(-1), document, extent, steps - 1) }]
    : widened(basic && [basic]);
  return variants && optional ? [...variants, ...plain("null")] : variants;
}

/** Of a struct or an enum. */
export function instanceOf(declared: Definition, document: Document, extent: Extent): Type {
  return document.fact(instances)[extent].getOrInsertComputed(declared, () => {
    const { node, part } = declared;
    if (node?.kind !== "struct") return node?.kind === "enum" ? [{ basic: "string", declared }] : undefined;
    const fields = new Map(
      node.fields.map(({ name, type }) => [name.text, {
        type: () => annotated(type, document.homeOf(part), extent),
        origin: { part, name },
      }]),
    );
    return [{ basic: "map", declared, fields, extent }];
  });
}

function instances(): Record<Extent, Map<Definition, Type>> {
  return { exact: new Map(), described: new Map() };
}

/** A type that is given as text, as in `returns: "list<Ticket>"`. */
export function parseType(text: string): tree.Type | undefined {
  const { items: [item, other], status } = parse(new Source("returns", `type T = ${text}`));
  return status === "complete" && item.kind === "alias" && !other ? item.type : undefined;
}
