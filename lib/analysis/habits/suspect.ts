import type { Code, Edit } from "../../base/diagnostic.ts";
import type { Span } from "../../base/source.ts";
import type { Finding } from "../checks/finding.ts";

/** What lies outside a program's own text. A file's other parts say it for `check`, and the session for an input. */
export interface Names {
  /** Whether there is such a top-level variable. */
  isVariable(name: string): boolean;
  /** Whether the name is the user's or the host's, and so may hide a builtin. */
  isDeclared(name: string): boolean;
  /** Whether some map may hold a function in a field of that name. */
  mayBeMethod(name: string): boolean;
  readonly tools?: ReadonlySet<string>;
}

/** An error, if the names around it bear it out. */
export interface Suspect extends Finding {
  readonly holds?: (names: Names) => boolean;
}

export interface Advice {
  readonly message: string;
  readonly hint: string;
}

export function suspect(
  code: Code,
  { start, end }: Span,
  advice: Advice,
  more?: Pick<Suspect, "fix" | "holds">,
): Suspect {
  return { severity: "error", code, span: { start, end }, ...advice, ...more };
}

export function fixBy(title: string, { start, end }: Span, text: string, ...others: Edit[]): Pick<Suspect, "fix"> {
  return { fix: { title, edits: [{ start, end, text }, ...others] } };
}

export function before({ start }: Span): Span {
  return { start, end: start };
}

export function after({ end }: Span): Span {
  return { start: end, end };
}
