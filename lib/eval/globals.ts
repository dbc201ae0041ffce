import type { Procedure } from "../analysis/bindings.ts";
import { deepCopy } from "./copy.ts";
import { Cell, type Definitions } from "./definitions.ts";
import type { Meter } from "./meter.ts";
import { keyOf } from "./namespaces.ts";
import type { Value } from "./values.ts";

/** An agent's copies of top-level variables, so that it neither changes the operator's nor sees them change. */
export class Globals {
  readonly #copies = new Map<object, Value | Cell>();

  /** Copies, as they are now, all the variables that some code can reach: by name, or through the functions in them. */
  capture(code: Iterable<Procedure>, definitions: Definitions, meter: Meter): void {
    const { variables, functions } = definitions;
    const reached = new Set(code);
    for (const procedure of reached) {
      for (const child of procedure.children.values()) reached.add(child);
      for (const name of procedure.free) {
        const key = keyOf(name, definitions, procedure.namespace);
        const variable = variables.get(key);
        if (variable) this.copyOf(variable, meter, (found) => reached.add(found));
        const callee = procedure.siblings?.get(name) ?? functions.get(key)?.procedure;
        if (callee) reached.add(callee);
      }
    }
  }

  /** The copy, if one has been made. */
  peek(variable: Cell): Cell | undefined {
    return this.#copies.get(variable) as Cell | undefined;
  }

  copyOf(variable: Cell, meter: Meter, onCode?: (procedure: Procedure) => void): Cell {
    if (!this.#copies.has(variable)) {
      const { value, type } = variable;
      const copy = new Cell(value === undefined ? undefined : deepCopy(value, meter, this.#copies, onCode));
      copy.type = type;
      this.#copies.set(variable, copy);
    }
    return this.#copies.get(variable) as Cell;
  }
}
