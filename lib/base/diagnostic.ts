import type { Source, Span } from "./source.ts";

export type Severity = "error" | "warning" | "hint";

/** Programs match on these, so a code keeps its meaning once released. */
export type Code =
  | "syntax"
  | "undefined"
  | "type"
  | "argument"
  | "value"
  | "missing"
  | "arithmetic"
  | "thrown"
  | "capability"
  | "policy"
  | "registration"
  | "agent"
  | "command"
  | "config"
  | "file"
  | "network"
  | "provider"
  | "tool"
  | "audit"
  | "store"
  | "host"
  | "limit"
  | "depth"
  | "timeout"
  | "memory"
  | "cancelled"
  | "assertion"
  | "offline"
  | "unused"
  | "unreachable"
  | "portability"
  | "internal";

export interface Location {
  readonly source: Source;
  readonly span: Span;
}

/** One call that was under way when a script failed, and the place it had reached. */
export interface Frame extends Location {
  readonly name: string;
}

export interface Edit extends Span {
  readonly text: string;
}

/** A change to the diagnostic's source that an editor can offer. */
export interface Fix {
  readonly title: string;
  readonly edits: readonly Edit[];
}

/** A second place that a diagnostic is about. It may be in another file. */
export interface Related {
  readonly message: string;
  readonly location: Location;
}

export interface Diagnostic {
  readonly severity: Severity;
  readonly code: Code;
  readonly message: string;
  readonly hint?: string;
  readonly location?: Location;
  readonly fix?: Fix;
  readonly related?: readonly Related[];
  /** Innermost first. */
  readonly frames?: readonly Frame[];
}

/** A diagnostic on its way up the stack. Anything else that is thrown is a fault of ours. */
export class Failure extends Error implements Diagnostic {
  readonly severity = "error";
  readonly frames: Frame[] = [];
  /** More for `catch` to give, beside the code and the message. */
  fields?: Readonly<Record<string, string | number>>;
  /** It tells of work that was left half done, so it must not be dropped in silence. */
  leavesWorkHalfDone = false;
  /** A provider or the network was down, so the same may succeed later. */
  isOutage = false;
  /** It is of an effect that is known to have changed nothing. */
  wasNotDone = false;

  constructor(readonly code: Code, message: string, public hint?: string, public location?: Location) {
    super(message);
  }

  static from({ code, message, hint, location }: Diagnostic): Failure {
    return new Failure(code, message, hint, location);
  }
}

/** The first of several errors that were found together, with the rest. */
export class Failures extends Failure {
  constructor(readonly all: readonly Diagnostic[]) {
    super(all[0].code, all[0].message, all[0].hint, all[0].location);
  }
}

export function throwIfAny(errors: readonly Diagnostic[]): void {
  if (errors.length > 0) throw new Failures(errors);
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === "error";
}

export function byPosition(a: Diagnostic, b: Diagnostic): number {
  return (a.location?.span.start ?? 0) - (b.location?.span.start ?? 0);
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** For where there is only one text to give. */
export function withHint({ message, hint }: Pick<Diagnostic, "message" | "hint">, separator = ". "): string {
  return hint ? message + separator + hint : message;
}
