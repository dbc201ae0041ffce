/**
 * Stdin that can be heard while a script computes.
 *
 * Compiled code does not return to the event loop, so a Ctrl-C or a `$/cancelRequest` would wait behind the very loop
 * that it is meant to stop. A tiny worker therefore reads stdin, posts each piece, and counts the pieces in shared
 * memory. The step check compares that count with its own, and takes the waiting pieces off the port itself.
 */

import process from "node:process";

/** Inline, because a worker loaded from a file would need permission to read that file. */
const READER = `onmessage = ({ data: { port, posted } }) => {
  const decoder = new TextDecoder();
  const buffer = new Uint8Array(65536);
  for (let length = 0; length !== null;) {
    try {
      length = Deno.stdin.readSync(buffer);
    } catch (thrown) {
      length = thrown instanceof Deno.errors.Interrupted ? 0 : null;
    }
    port.postMessage(length === null ? null : decoder.decode(buffer.subarray(0, length), { stream: true }));
    Atomics.add(posted, 0, 1);
  }
};`;

/** Gets each piece of text as it comes, and null at the end. */
export type Listener = (text: string | null) => void;

export class Stdin {
  readonly #posted = new Int32Array(new SharedArrayBuffer(4));
  readonly #port: MessagePort;
  #received = 0;
  #listener?: Listener;

  /** Reading begins at once, beside the rest of start-up. Nothing is delivered before `listen`. */
  constructor() {
    const { port1, port2 } = new MessageChannel();
    const worker = new Worker(URL.createObjectURL(new Blob([READER], { type: "text/javascript" })), { type: "module" });
    worker.postMessage({ port: port2, posted: this.#posted }, [port2]);
    this.#port = port1;
  }

  listen(listener: Listener): void {
    this.#listener = listener;
    this.#port.onmessage = ({ data }) => this.#deliver(data);
  }

  readonly poll = (): void => {
    while (this.#received < Atomics.load(this.#posted, 0)) {
      const waiting = process.getBuiltinModule("node:worker_threads").receiveMessageOnPort(this.#port as never);
      if (!waiting) return;
      this.#deliver(waiting.message);
    }
  };

  #deliver(text: string | null): void {
    this.#received++;
    this.#listener?.(text);
  }
}
