/**
 * Stdin that can be heard while a script computes.
 *
 * Compiled code does not return to the event loop, so a Ctrl-C or a `$/cancelRequest` would wait behind the very loop
 * that it is meant to stop. While the listener is busy, a tiny worker therefore does the reading. It posts each piece,
 * and counts the pieces in shared memory. The step check compares that count with its own, and takes a waiting piece
 * off the port itself. A listener that is always done at once never costs the worker's start.
 */

const BUFFER_BYTES = 65_536;

/** How long a listener may wait for something before it counts as busy. */
const PROMPT_MS = 2;

/** Inline, because a worker loaded from a file would need permission to read that file. */
const READER = `onmessage = ({ data: { port, posted } }) => {
  const buffer = new Uint8Array(${BUFFER_BYTES});
  port.onmessage = () => {
    let length;
    try {
      length = Deno.stdin.readSync(buffer);
    } catch (thrown) {
      length = thrown instanceof Deno.errors.Interrupted ? 0 : null;
    }
    port.postMessage(length === null ? null : buffer.slice(0, length));
    Atomics.add(posted, 0, 1);
  };
  postMessage("ready");
};`;

/**
 * Gets each piece of text as it comes, and null at the end. It may give a promise of being idle: that it will run no
 * script until it gets more.
 */
type Listener = (text: string | null) => Promise<void> | void;

export class Stdin {
  readonly #decoder = new TextDecoder();
  readonly #buffer = new Uint8Array(BUFFER_BYTES);
  readonly #posted = new Int32Array(new SharedArrayBuffer(4));
  #port?: MessagePort;
  #received = 0;
  /** There is only ever one read under way, so pieces come in order. None follows the end. */
  #mayRead = false;
  #pieces = 0;
  #listener?: Listener;
  /** While another program is to have the input. It hears of the end of the read that was under way. */
  #onPaused?: () => void;

  /** For a terminal, before its first prompt: Deno clears the line on the screen when it has loaded the worker. */
  startNow(): Promise<unknown> {
    return new Promise((resolve) => this.#port = this.#startWorker(resolve));
  }

  listen(listener: Listener): void {
    this.#listener = listener;
    this.#mayRead = true;
    this.#readHere();
  }

  /** No further read begins. Resolves when none is under way, which takes one more piece of input if one is. */
  pause(): Promise<void> {
    return new Promise((resolve) => {
      this.#onPaused = resolve;
      if (this.#mayRead) resolve();
    });
  }

  resume(): void {
    this.#onPaused = undefined;
    this.#readInWorker();
  }

  readonly poll = (): void => {
    if (this.#received < Atomics.load(this.#posted, 0)) {
      const { receiveMessageOnPort } = process.getBuiltinModule("node:worker_threads");
      const waiting = receiveMessageOnPort(this.#port as never);
      if (waiting) this.#fromWorker(waiting.message);
    }
    this.#readInWorker();
  };

  #readHere(): void {
    if (!this.#mayRead || this.#onPaused) return;
    this.#mayRead = false;
    Deno.stdin.read(this.#buffer)
      .catch((thrown) => thrown instanceof Deno.errors.Interrupted ? 0 : null)
      .then((length) => this.#deliver(length === null ? null : this.#buffer.subarray(0, length)));
  }

  #readInWorker(): void {
    if (!this.#mayRead || this.#onPaused) return;
    this.#mayRead = false;
    (this.#port ??= this.#startWorker()).postMessage(null);
  }

  #startWorker(onReady: Worker["onmessage"] = null): MessagePort {
    const { port1, port2 } = new MessageChannel();
    const worker = new Worker(`data:text/javascript,${encodeURIComponent(READER)}`, { type: "module" });
    worker.onmessage = onReady;
    worker.postMessage({ port: port2, posted: this.#posted }, [port2]);
    port1.onmessage = ({ data }) => this.#fromWorker(data);
    return port1;
  }

  #fromWorker(bytes: Uint8Array | null): void {
    this.#received++;
    this.#deliver(bytes);
  }

  #deliver(bytes: Uint8Array | null): void {
    const piece = ++this.#pieces;
    this.#mayRead = bytes !== null;
    this.#onPaused?.();
    const idle = this.#listener!(bytes && this.#decoder.decode(bytes, { stream: true }));
    if (!idle) return this.#readInWorker();
    const busy = setTimeout(() => this.#readInWorker(), PROMPT_MS);
    idle.then(() => {
      clearTimeout(busy);
      if (piece === this.#pieces) this.#readHere();
    });
  }
}
