/**
 * What the checker finds in an input that is still being typed.
 *
 * The checker knows only files. So the input is checked at the end of one that declares what it uses of the session.
 */

import { check } from "../analysis/check.ts";
import { Document } from "../analysis/document.ts";
import type { Diagnostic } from "../base/diagnostic.ts";
import { Source } from "../base/source.ts";
import { suggest } from "../base/suggest.ts";
import { contextOf } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import { indexTools } from "../project/tool_index.ts";
import { lex } from "../syntax/lexer.ts";
import { parse } from "../syntax/parse.ts";
import { isDeclaration } from "../syntax/tree.ts";
import { PROMPT } from "./declare.ts";
import { isResultName } from "./results.ts";
import { declarationOf } from "./source/definitions.ts";
import type { Workspace } from "./workspace.ts";

/** Of a type that the checker cannot know. */
const ANY_VALUE = 'parse_json("null")';

/** Nothing is wrong with a local that is not used yet, or with syntax that only symbi reads. */
const IGNORED: readonly Diagnostic["code"][] = ["unused", "portability"];

const checkerContext = (project: Project) => contextOf(project, indexTools(project));

export function review(workspace: Workspace, text: string): Diagnostic[] {
  const source = new Source(PROMPT, text);
  const { status, diagnostics, items } = parse(source);
  if (status === "incomplete") return [];
  if (status === "invalid") return diagnostics.filter(({ location }) => location!.span.start < text.trimEnd().length);

  const own = items.filter(isDeclaration).flatMap((item) => "name" in item && item.name ? [item.name.text] : []);
  const prelude = preludeFor(workspace, source, new Set(own));
  const document = new Document(new Source(PROMPT, prelude + text));
  return check(document, workspace.bridge.current(checkerContext)).flatMap(({ location, fix: _, ...finding }) => {
    if (!location || location.span.start < prelude.length || IGNORED.includes(finding.code)) return [];
    const span = { start: location.span.start - prelude.length, end: location.span.end - prelude.length };
    const isUndefined = finding.code === "undefined" && !finding.hint;
    const hint = isUndefined ? suggest(source.slice(span), workspace.runtime.linker().names()) : finding.hint;
    return { ...finding, hint, location: { source, span } };
  });
}

function preludeFor({ runtime, results }: Workspace, input: Source, own: ReadonlySet<string>): string {
  const linker = runtime.linker();
  const namesIn = (source: Source) => lex(source).tokens.filter(({ kind }) => kind === "name").map(({ text }) => text);
  const names = new Set(namesIn(input));
  let prelude = "";
  for (const name of names) {
    if (own.has(name)) continue;
    const declared = linker.variable(name) ? undefined : declarationOf(linker, name);
    if (declared && "name" in declared.node && declared.node.name?.text === name) {
      const text = declared.source.slice(declared.node);
      prelude += `${text}\n`;
      for (const used of namesIn(new Source("", text))) if (linker.definitions.types.get(used)) names.add(used);
    } else if (declared || linker.variable(name) || (isResultName(name) && results.peek(name) !== undefined)) {
      prelude += `let ${name} = ${ANY_VALUE};\n`;
    }
  }
  return prelude;
}
