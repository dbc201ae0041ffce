/** What name resolution learns about a program. */

import type { Source, Span } from "../base/source.ts";
import type { Signature } from "../catalog/signature.ts";
import type * as tree from "../syntax/tree.ts";

/** A local variable. Top-level variables, functions and builtins have none: they are found by name when linking. */
export interface Binding {
  readonly name: tree.Name;
  readonly owner: Procedure;
  /** `implicit` is a variable that assignment creates. It spans its whole procedure, and may be unset when read. */
  readonly origin: "parameter" | "let" | "loop" | "pattern" | "implicit";
  readonly type?: tree.Type;
  readonly declaration?: tree.Let | tree.For | tree.FunctionDeclaration;
  readonly assignments: tree.Assignment[];
  /** A function that refers to itself is captured before it has its value. */
  readonly recursive?: boolean;
  /** Where its name can be used. */
  readonly extent: Span;
  captured: boolean;
}

/** What a file's free names mean. The prompt has none: what it imports becomes the session's. */
export interface Namespace {
  /** Its path, if it was imported. Its functions and variables are then its own, and not the session's. */
  readonly module?: string;
  /** It is a module of `agents/`, whose files may use what one another declares. */
  readonly sharesNames?: boolean;
  /** By the names that it has imported, the keys under which the session has them. */
  readonly imported: ReadonlyMap<string, string>;
}

/** A body of code that runs in a frame of its own. */
export interface Procedure {
  readonly kind: "script" | "function" | "behavior" | "lambda" | "guard";
  readonly name: string;
  readonly source: Source;
  readonly namespace?: Namespace;
  /** Where its declaration begins, if it has one. */
  readonly declaredAt?: number;
  readonly parameters: readonly tree.Parameter[];
  readonly returns?: tree.Type;
  readonly body: tree.Block | tree.Expression;
  readonly parent?: Procedure;
  /** The functions of the agent that it is declared in, which hide top-level ones. */
  readonly siblings?: ReadonlyMap<string, Procedure>;
  readonly locals: Binding[];
  /** The locals of enclosing procedures that it, or one inside it, uses. */
  readonly captures: Set<Binding>;
  readonly calls: tree.Call[];
  /** Those that its own code reads. */
  readonly secrets: tree.Secret[];
  /** The names in its own code that may mean a top-level variable or function. */
  readonly free: Set<string>;
  /** The capabilities that its `require` statements name. */
  readonly required: tree.Expression[];
  /** Each use and each declaration of a local in its own code. */
  readonly bindings: Map<tree.Name, Binding>;
  readonly children: Map<tree.Lambda | tree.FunctionDeclaration, Procedure>;
  /** The types that its program throws as `throw Late { }`. They need no declaration. */
  readonly thrownTypes: ReadonlySet<string>;
  /** Of a script: the top-level variables that it, or a lambda in it, declares or assigns. */
  variables?: ReadonlySet<string>;
}

/** Captured variables are copied into a closure, unless a copy could go stale: then both sides share a cell. */
export function needsCell({ captured, assignments, recursive }: Binding): boolean {
  return captured && (assignments.length > 0 || recursive === true);
}

/** Every behavior has this parameter: the text that follows its name in `:agent execute`. */
export const ARGS = "args";

export function behaviorParameters({ name, parameters }: tree.Behavior): readonly tree.Parameter[] {
  if (parameters.some((parameter) => parameter.name.text === ARGS)) return parameters;
  const nowhere = { start: name.start, end: name.start };
  const fallback: tree.Literal = { kind: "literal", scalar: { type: "string", value: "" }, ...nowhere };
  return [...parameters, { name: { kind: "name", text: ARGS, ...nowhere }, fallback }];
}

/** The parameters that stand in the source. */
export function writtenParameters({ parameters }: Procedure): tree.Parameter[] {
  return parameters.filter(({ name }) => name.end > name.start);
}

export function signatureOf(procedure: Procedure): Signature {
  const { name, source, parameters, returns } = procedure;
  const written = writtenParameters(procedure);
  const texts = written.map(({ name, type, fallback }) =>
    source.slice({ start: name.start, end: (fallback ?? type ?? name).end }).replace(/\s+/g, " ")
  );
  return {
    name,
    text: `${name}(${texts.join(", ")})${returns ? ` -> ${source.slice(returns)}` : ""}`,
    parameters: parameters.map(({ name, fallback }) => ({ name: name.text, optional: fallback !== undefined })),
    // A behavior without inputs takes `args` by position, so `Welcome("hello")` works.
    positional: written.length || parameters.length,
  };
}
