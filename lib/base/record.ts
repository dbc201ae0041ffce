/** A diagnostic as programs get it, from the library and over JSON-RPC. Its fields are a promise: add, never change. */

import type { Diagnostic, Location } from "./diagnostic.ts";
import { renderDiagnostic } from "./render.ts";

/** A place in a source. */
export interface Place {
  /** The file's name, or `<input>`. */
  readonly file: string;
  /** Counted from 1. */
  readonly line: number;
  /** Counted from 1, in code points. */
  readonly column: number;
}

/** Something wrong with a program. It has a place unless it concerns no source, as with a mistyped command. */
export interface DiagnosticRecord extends Partial<Place> {
  /** Only an error stops a program. */
  readonly severity: "error" | "warning" | "hint";
  /** The kind of problem, such as `syntax` or `type`. `internal` marks a fault in symbi. */
  readonly code: string;
  /** What is wrong. */
  readonly message: string;
  /** What might mend it. */
  readonly hint?: string;
  /** Other places that it is about, each with what is there. */
  readonly related?: readonly (Place & { readonly message: string })[];
  /** The script's calls that were under way, innermost first. */
  readonly stack?: readonly (Place & { readonly name: string })[];
  /** All of this as the terminal shows it, without colour. */
  readonly rendered: string;
}

export function placeOf({ source, span }: Location): Place {
  return { file: source.name, ...source.position(span.start) };
}

export function toRecord(diagnostic: Diagnostic): DiagnosticRecord {
  const { severity, code, message, hint, location, related, frames = [] } = diagnostic;
  return {
    severity,
    code,
    message,
    ...hint && { hint },
    ...location && placeOf(location),
    ...related && { related: related.map(({ message, location }) => ({ message, ...placeOf(location) })) },
    ...frames.length > 0 && { stack: frames.map((frame) => ({ name: frame.name, ...placeOf(frame) })) },
    rendered: renderDiagnostic(diagnostic),
  };
}
