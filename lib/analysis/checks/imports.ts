import type { Diagnostic } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { wordOf } from "../../syntax/tree.ts";
import { type Document, placed } from "../document.ts";
import { obstaclesIn } from "../linking.ts";

/** What is wrong with a file's imports, and the first thing that would keep each of its modules from loading. */
export function wrongImports({ source, linkage }: Document): Diagnostic[] {
  const inherited = (linkage?.imports ?? []).flatMap(({ node: { path }, part, module }): Diagnostic | [] => {
    const reached = module ? [module, ...module.linkage?.modules ?? []] : [];
    const [first] = reached.flatMap((each) => each.fact(obstaclesIn));
    if (!first) return [];
    return {
      severity: "error",
      code: first.code,
      message: `Cannot import ${cite(wordOf(path)!)}. ${first.message}`,
      related: [{ message: "The error is here", location: first.location! }],
      location: { source, span: placed(part, path) },
    };
  });
  return [...linkage?.faults ?? [], ...inherited];
}
