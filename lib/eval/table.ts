/**
 * An immutable map from names that is cheap to extend, so that an input can try its declarations out, and a running
 * behavior can keep those it began with, without copying ten thousand others.
 *
 * It is a stack of layers, each less than half the size of the one below. Extending pushes a layer and merges downward
 * until that holds again, which keeps both the height and the copying per entry logarithmic.
 */
export class Table<T> {
  readonly #entries: ReadonlyMap<string, T | undefined>;
  readonly #below?: Table<T>;

  constructor(entries: ReadonlyMap<string, T | undefined> = new Map(), below?: Table<T>) {
    this.#entries = entries;
    this.#below = below;
  }

  get(name: string): T | undefined {
    return this.#entries.has(name) ? this.#entries.get(name) : this.#below?.get(name);
  }

  /** An undefined value removes its name. */
  with(changes: ReadonlyMap<string, T | undefined>): Table<T> {
    if (changes.size === 0) return this;
    if (changes.size * 2 < this.#entries.size) return new Table(changes, this);
    const merged = new Map([...this.#entries, ...changes]);
    return this.#below?.with(merged) ?? new Table(new Map([...merged].filter(([, value]) => value !== undefined)));
  }

  /** In the order of first declaration. */
  toMap(): Map<string, T> {
    const all = this.#below?.toMap() ?? new Map<string, T>();
    for (const [name, value] of this.#entries) {
      if (value === undefined) all.delete(name);
      else all.set(name, value);
    }
    return all;
  }

  names(): string[] {
    return [...this.toMap().keys()];
  }
}
