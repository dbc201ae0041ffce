import type { Diagnostic } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import { closest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";

/** A diagnostic in a unit. Its spans, and those of its fix, count from the unit's start. */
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
