/** First in, first out. `Array.shift` copies a long array each time. */
export class Queue<T> {
  #incoming: T[] = [];
  /** In reverse. */
  #outgoing: T[] = [];

  get size(): number {
    return this.#incoming.length + this.#outgoing.length;
  }

  get first(): T | undefined {
    return this.#outgoing.length > 0 ? this.#outgoing.at(-1) : this.#incoming[0];
  }

  push(item: T): void {
    this.#incoming.push(item);
  }

  pushFront(item: T): void {
    this.#outgoing.push(item);
  }

  shift(): T | undefined {
    if (this.#outgoing.length === 0) [this.#outgoing, this.#incoming] = [this.#incoming.reverse(), this.#outgoing];
    return this.#outgoing.pop();
  }

  toArray(): T[] {
    return this.#outgoing.toReversed().concat(this.#incoming);
  }
}
