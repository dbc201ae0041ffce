import type { Procedure } from "../analysis/bindings.ts";
import type { MemorySettings } from "../analysis/blocks.ts";
import type { Safeguards } from "../analysis/safeguards.ts";
import type { Source } from "../base/source.ts";
import type * as tree from "../syntax/tree.ts";
import type { Growth } from "./growth.ts";
import { Table } from "./table.ts";
import type { AgentHandle, Value } from "./values.ts";

/** A variable that more than one frame can reach: a top-level one, or a local that a closure shares. */
export class Cell {
  /** The annotation of a top-level variable's `let`, which later inputs must respect. */
  type: tree.Type | undefined = undefined;
  growth: Growth | undefined = undefined;

  constructor(public value: Value | undefined) {}

  /** Another variable, which starts out with the same value and type. */
  fork(): Cell {
    this.growth = undefined;
    return Object.assign(new Cell(undefined), this);
  }
}

export interface FunctionDefinition {
  readonly node: tree.FunctionDeclaration | tree.Behavior;
  readonly procedure: Procedure;
}

export interface TestDefinition {
  readonly node: tree.Test;
  readonly title: string;
  readonly procedure: Procedure;
}

export interface TypeDefinition {
  readonly node: tree.TypeDeclaration;
  readonly source: Source;
}

export interface AgentDefinition {
  readonly handle: AgentHandle;
  readonly node: tree.Agent;
  readonly source: Source;
  /** Name, version and the like, from the declaration or else from its file's metadata. */
  readonly details: ReadonlyMap<string, string>;
  readonly capabilities: ReadonlySet<string>;
  readonly functions: ReadonlyMap<string, Procedure>;
  readonly body: Procedure;
  readonly hasBody: boolean;
  /** Gives all its arguments from some. Absent if no parameter has a default. */
  readonly withDefaults?: Procedure;
  readonly safeguards: Safeguards;
  /** Its file's, and its own. */
  readonly policies: readonly tree.Policy[];
  readonly guards: ReadonlyMap<tree.Expression, Procedure>;
  /** Its own blocks or, if it has none, its file's. */
  readonly memories: readonly MemorySettings[];
}

export interface MemoryDefinition {
  readonly node: tree.Section;
  readonly source: Source;
  readonly settings: MemorySettings;
}

/** What the free names of some code can mean. A set never changes: a declaration makes a new one. */
export interface Definitions {
  /** A module's functions and variables are here too, under keys that `keyIn` makes. */
  readonly functions: Table<FunctionDefinition>;
  readonly types: Table<TypeDefinition>;
  readonly agents: Table<AgentDefinition>;
  readonly memories: Table<MemoryDefinition>;
  /** By the name of their source. No script can name one. */
  readonly tests: Table<readonly TestDefinition[]>;
  readonly variables: Table<Cell>;
  /** The keys of what has been imported, by the names that the prompt has for them. */
  readonly imports: Table<string>;
  /** By path, a digest of each module that has loaded, and of all that it imported. */
  readonly modules: Table<string>;
}

export function emptyDefinitions(): Definitions {
  return {
    functions: new Table(),
    types: new Table(),
    agents: new Table(),
    memories: new Table(),
    tests: new Table(),
    variables: new Table(),
    imports: new Table(),
    modules: new Table(),
  };
}
