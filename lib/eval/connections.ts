/** What a tree of runs keeps open between its effects, such as a session with an MCP server. */

export interface Connection {
  close(): Promise<void>;
}

/** Each run that may use them holds them, and so does the prompt. The last to let go closes them. */
export class Connections {
  #open?: Map<string, Connection>;
  #holders = 0;

  /** One key must always be given the same kind of connection. */
  get<T extends Connection>(key: string, open: () => T): T {
    return (this.#open ??= new Map()).getOrInsertComputed(key, open) as T;
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  /** Gives a promise if there is anything to wait for. It never fails. */
  release(): Promise<unknown> | undefined {
    if (--this.#holders > 0 || !this.#open) return undefined;
    const open = [...this.#open.values()];
    this.#open = undefined;
    return Promise.allSettled(open.map((connection) => connection.close()));
  }
}
