/** Files that share a session share its names, so only one of two declarations can count. */

import type { Diagnostic, Location } from "../base/diagnostic.ts";
import { renderLocation } from "../base/render.ts";
import { cite } from "../base/text.ts";
import type { Program } from "../syntax/parse.ts";
import * as tree from "../syntax/tree.ts";

type Kind = "agent" | "function" | "type" | "variable" | "webhook";

/** It is reported at the declaration that loses. */
export interface Clash extends Diagnostic {
  readonly kind: Kind;
  readonly name: string;
  readonly location: Location;
}

/**
 * Files count in the order of their paths, after `main`. Two declarations with the same text do not clash, unless they are agents,
 * whose files' rules may differ.
 */
export function clashes(programs: readonly Program[], main?: Program): Clash[] {
  const first = new Map<string, Location>();
  const inOrder = programs.toSorted((a, b) => a.source.name < b.source.name ? -1 : 1);
  if (main) inOrder.unshift(main);
  return inOrder.flatMap(({ source, items }) =>
    items.flatMap(declared).flatMap(([kind, name, span]): Clash | [] => {
      const key = `${kind} ${cite(name.text)}`;
      const earlier = first.getOrInsert(key, { source, span });
      const isSame = kind !== "agent" && earlier.source.slice(earlier.span) === source.slice(span);
      if (earlier.source === source || isSame) return [];
      return {
        kind,
        name: name.text,
        severity: "warning",
        code: "registration",
        message: `The ${key} is also declared at ${renderLocation(earlier)}`,
        hint: "These files share their names, and the first declaration is used. Rename one of the two",
        location: { source, span: name },
      };
    })
  );
}

function declared(item: tree.Item): [kind: Kind, name: tree.Name, node: tree.Item][] {
  switch (item.kind) {
    case "agent":
      return [
        ["agent", item.name, item],
        ...item.members.filter((member) => member.kind === "section").flatMap(declared),
      ];
    case "function":
    case "behavior":
      return [["function", item.name, item]];
    case "struct":
    case "alias":
    case "enum":
      return [["type", item.name, item]];
    case "let":
    case "unpack":
      return tree.namesLetBy(item).map((name) => ["variable", name, item]);
    case "section":
      return item.key.text === "webhook" ? [["webhook", item.name ?? item.key, item]] : [];
    default:
      return [];
  }
}
