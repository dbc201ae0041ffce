import type { Diagnostic, Failure } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import { closest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import type { Signature } from "../../catalog/signature.ts";
import type * as tree from "../../syntax/tree.ts";

/** A diagnostic in a unit. Its spans, and those of its fix, count from the unit's start. A related place is in a whole file. */
export interface Finding extends Omit<Diagnostic, "location" | "frames"> {
  readonly span: Span;
}

export function asFinding({ severity, code, message, hint, fix, location }: Diagnostic): Finding {
  return { severity, code, message, hint, fix, span: location!.span };
}

/** The hint and the fix for a word that may be misspelt. */
export function respelling({ start, end }: Span, right: string | undefined): Pick<Finding, "hint" | "fix"> {
  if (right === undefined) return {};
  return {
    hint: `Did you mean ${cite(right)}?`,
    fix: { title: `Change to ${cite(right)}`, edits: [{ start, end, text: right }] },
  };
}

export function nearest(name: Span & { text: string }, candidates: Iterable<string>): Pick<Finding, "hint" | "fix"> {
  return respelling(name, closest(name.text, candidates));
}

/** For arguments that do not fit the parameters. */
export function misfit({ message, hint }: Failure, { parameters }: Signature, call: tree.Call): Finding {
  const names = parameters.map(({ name }) => name);
  const stray = call.args.find(({ name }) => name && !names.includes(name.text))?.name;
  return { severity: "error", code: "argument", message, hint, span: stray ?? call, ...stray && nearest(stray, names) };
}
