/** What resolving a whole program gives. */

import type { Diagnostic } from "../base/diagnostic.ts";
import type * as tree from "../syntax/tree.ts";
import type { Procedure } from "./bindings.ts";
import type { Scope } from "./scope.ts";

export interface Use {
  readonly name: tree.Name;
  readonly scope: Scope;
  /** `method` is the `f` of `x.f()`, and `receiver` the `x`. */
  readonly role: "value" | "callee" | "method" | "receiver";
  readonly call?: tree.Call;
}

export type Declared = tree.FunctionDeclaration | tree.Behavior | tree.Agent | tree.Test;

export interface Resolution {
  /** The top-level statements. */
  readonly script: Procedure;
  /** Functions and behaviors, at top level and in agents, and the bodies of agents and tests. */
  readonly procedures: ReadonlyMap<Declared, Procedure>;
  /** The guards and conditions of rules. Those of an agent can see its parameters. */
  readonly guards: ReadonlyMap<tree.Expression, Procedure>;
  /** Those, the script and the lambdas. Each comes before the ones inside it. */
  readonly all: readonly Procedure[];
  /** The top-level variables that the program declares or assigns. */
  readonly variables: ReadonlySet<string>;
  /** Those among them that a `let` declares. */
  readonly declaredVariables: ReadonlySet<string>;
  /** The targets of assignments to top-level variables. */
  readonly assigned: readonly tree.Name[];
  /** Every name that is read or called. */
  readonly uses: readonly Use[];
  /** Those that mean no local. */
  readonly free: readonly Use[];
  readonly diagnostics: readonly Diagnostic[];
}
