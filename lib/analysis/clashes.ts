/** Files that share a session share its names, so a later one would silently replace what an earlier one declares. */

import type { Diagnostic, Location } from "../base/diagnostic.ts";
import { renderLocation } from "../base/render.ts";
import { cite } from "../base/text.ts";
import type { Program } from "../syntax/parse.ts";
import type * as tree from "../syntax/tree.ts";

/** Two declarations with the same text do not clash, unless they are agents, whose files' rules may differ. */
export function clashes(programs: readonly Program[]): Diagnostic[] {
  const first = new Map<string, Location>();
  return programs.flatMap(({ source, items }) =>
    items.flatMap(declared).flatMap(([kind, name, span]): Diagnostic | [] => {
      const key = `${kind} ${cite(name.text)}`;
      const earlier = first.get(key) ?? first.set(key, { source, span }).get(key)!;
      const isSame = kind !== "agent" && earlier.source.slice(earlier.span) === source.slice(span);
      if (earlier.source === source || isSame) return [];
      return {
        severity: "error",
        code: "registration",
        message: `The ${key} is also declared at ${renderLocation(earlier)}`,
        hint: "These files are loaded into one session. Rename one of the two",
        location: { source, span: name },
      };
    })
  );
}

function declared(item: tree.Item): [kind: string, name: tree.Name, node: tree.Item][] {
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
      return [["type", item.name, item]];
    case "let":
      return [["variable", item.name, item]];
    case "section":
      return item.key.text === "webhook" ? [["webhook", item.name ?? item.key, item]] : [];
    default:
      return [];
  }
}
