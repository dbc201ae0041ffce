/**
 * Reading the bodies of requests, before anything is known of their senders. A large one is kept in a nameless file
 * until it is whole. So many can arrive at once in little memory, and none waits for a slow one.
 */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import type { Project } from "../../project/project.ts";
import { onFile } from "../../project/reading.ts";
import { preparedStatePath } from "../state_folder.ts";
import { writeAll } from "../writing.ts";

export const LARGE_BYTES = 256 * 1024;

/** Of all the bodies that are arriving, so that strangers cannot fill the disk. */
const MOST_BYTES = 4 * 2 ** 30;

const STALL_SECONDS = 60;

export class Bodies {
  #arriving = 0;

  constructor(readonly project: Project) {}

  /** Whether much has been read of bodies that are not yet whole. */
  get areArriving(): boolean {
    return this.#arriving > LARGE_BYTES;
  }

  /** The signal gives up on one that is still arriving. Throws if there is no room for it. */
  async read({ headers, body }: Request, signal: AbortSignal): Promise<Uint8Array | "oversized" | "stalled"> {
    const maxBytes = this.project.config.listener.max_body.amount;
    if (Number(headers.get("content-length")) > maxBytes) return "oversized";
    if (!body) return new Uint8Array();
    const reader = body.getReader();
    let [isStalled, idleSeconds] = [false, 0];
    const giveUp = () => {
      isStalled = true;
      reader.cancel().catch(() => {});
    };
    using stack = new DisposableStack();
    const spool = stack.use(new Spool(this.project));
    stack.defer(() => this.#arriving -= spool.length);
    // Ticks are counted, since the time for which this process was too busy to read is not the sender's fault.
    stack.adopt(setInterval(() => ++idleSeconds === STALL_SECONDS && giveUp(), 1000), clearInterval);
    signal.addEventListener("abort", giveUp);
    stack.defer(() => signal.removeEventListener("abort", giveUp));
    if (signal.aborted) giveUp();

    for (;; idleSeconds = 0) {
      // It fails if the sender hangs up.
      const { value: chunk } = await reader.read().catch(() => ({ value: giveUp() }));
      if (isStalled) return "stalled";
      if (!chunk) return spool.whole();
      if (spool.length + chunk.length > maxBytes) return "oversized";
      const isLarge = spool.length + chunk.length > LARGE_BYTES;
      if (isLarge && this.#arriving > MOST_BYTES) throw new Failure("limit", "Over 4GB of bodies are arriving at once");
      this.#arriving += chunk.length;
      onFile("write", ".symbiont", () => spool.add(chunk));
    }
  }
}

class Spool implements Disposable {
  length = 0;
  readonly #chunks: Uint8Array[] = [];
  #file?: Deno.FsFile;

  constructor(readonly project: Project) {}

  add(chunk: Uint8Array): void {
    this.#chunks.push(chunk);
    if ((this.length += chunk.length) <= LARGE_BYTES) return;
    if (!this.#file) {
      const path = preparedStatePath(this.project, `body-${crypto.randomUUID()}`);
      this.#file = Deno.openSync(path, { read: true, write: true, createNew: true, mode: 0o600 });
      Deno.removeSync(path);
    }
    for (const each of this.#chunks.splice(0)) writeAll(this.#file, each);
  }

  whole(): Uint8Array {
    if (!this.#file) return Buffer.concat(this.#chunks);
    const bytes = new Uint8Array(this.length);
    this.#file.seekSync(0, Deno.SeekMode.Start);
    for (let at = 0; at < bytes.length;) at += this.#file.readSync(bytes.subarray(at)) ?? Infinity;
    return bytes;
  }

  [Symbol.dispose](): void {
    this.#file?.close();
  }
}
