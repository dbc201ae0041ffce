/**
 * Reading the bodies of requests, before anything is known of their senders. Only a few large ones are in memory at
 * once. The others are left unread until their turn, which holds up their senders and no small delivery.
 */

import { Buffer } from "node:buffer";

const LARGE_BYTES = 2 ** 20;
const LARGE_AT_ONCE = 4;

/** A sender that is slower than this must give up its turn. */
const SLOWEST = { bytes: 64 * 1024, seconds: 10 };

export class Bodies {
  #free = LARGE_AT_ONCE;
  readonly #waiting: (() => void)[] = [];

  constructor(readonly maxBytes: number) {}

  /** A large body's turn lasts until `held` is disposed of. The signal gives up on one that is still arriving. */
  async read(
    { headers, body }: Request,
    held: DisposableStack,
    signal: AbortSignal,
  ): Promise<Uint8Array | "oversized" | "stalled"> {
    if (Number(headers.get("content-length")) > this.maxBytes) return "oversized";
    if (!body) return new Uint8Array();
    const reader = body.getReader();
    let isStalled = false;
    const giveUp = () => {
      isStalled = true;
      reader.cancel().catch(() => {});
    };
    signal.addEventListener("abort", giveUp);
    held.defer(() => signal.removeEventListener("abort", giveUp));
    if (signal.aborted) giveUp();

    const chunks: Uint8Array[] = [];
    for (let bytes = 0;;) {
      // It fails if the sender hangs up.
      const { value: chunk } = await reader.read().catch(() => ({ value: giveUp() }));
      if (isStalled) return "stalled";
      if (!chunk) return Buffer.concat(chunks);
      const wasSmall = bytes <= LARGE_BYTES;
      if ((bytes += chunk.length) > this.maxBytes) return "oversized";
      chunks.push(chunk);
      if (wasSmall && bytes > LARGE_BYTES) {
        held.use(await this.#turn());
        held.use(onStalling(() => bytes, giveUp));
      }
    }
  }

  async #turn(): Promise<Disposable> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    return { [Symbol.dispose]: () => (this.#waiting.shift() ?? (() => this.#free++))() };
  }
}

/** It counts ticks and not time, so that a while in which this process was too busy to read is one second. */
function onStalling(bytesRead: () => number, act: () => void): Disposable {
  let [mark, ticks] = [bytesRead(), 0];
  const timer = setInterval(() => {
    if (bytesRead() >= mark + SLOWEST.bytes) [mark, ticks] = [bytesRead(), 0];
    else if (++ticks === SLOWEST.seconds) act();
  }, 1000);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
