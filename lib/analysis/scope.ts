import type { Span } from "../base/source.ts";
import type { Name } from "../syntax/tree.ts";
import type { Binding, Procedure } from "./bindings.ts";

interface Entry {
  readonly binding: Binding;
  readonly visibleFrom: number;
}

/** The locals of one block. A `let` may repeat a name, so which binding a use means depends on where it stands. */
export class Scope {
  #entries?: Map<string, Entry[]>;

  constructor(readonly procedure: Procedure, readonly span: Span, readonly parent?: Scope) {}

  declare(binding: Binding, visibleFrom: number): void {
    this.#entries ??= new Map();
    const namesakes = this.#entries.get(binding.name.text);
    if (namesakes) namesakes.push({ binding, visibleFrom });
    else this.#entries.set(binding.name.text, [{ binding, visibleFrom }]);
  }

  lookup(name: Name): Binding | undefined {
    const entry = this.#entries?.get(name.text)?.findLast(({ visibleFrom }) => visibleFrom <= name.start);
    return entry?.binding ?? this.parent?.lookup(name);
  }

  /** The outermost scope of the same procedure. */
  get root(): Scope {
    return this.parent?.procedure === this.procedure ? this.parent.root : this;
  }

  /** The names that a use at an offset can see, innermost first. */
  *visibleAt(offset: number): Generator<string> {
    for (const [name, entries] of this.#entries ?? []) if (entries[0].visibleFrom <= offset) yield name;
    if (this.parent) yield* this.parent.visibleAt(offset);
  }
}
