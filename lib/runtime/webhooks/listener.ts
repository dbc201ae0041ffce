/** An HTTP server that can be closed whatever its clients do. */

import { Failure } from "../../base/diagnostic.ts";
import type { Config } from "../../project/config.ts";
import { systemReason } from "../../project/reading.ts";

/** How long a request that has begun may take to arrive, once the listener is closing. */
const GRACE_MS = 5000;

/** And then its answer to leave. */
const LINGER_MS = 500;

export class Listener {
  readonly #server: Deno.HttpServer<Deno.NetAddr>;
  readonly #cutOff = new AbortController();
  readonly #underWay = new Set<Promise<Response>>();

  /** `answer` must not reject, nor go on waiting for its client after the signal. */
  constructor(
    { bind: hostname, port }: Config["listener"],
    answer: (request: Request, signal: AbortSignal, info: Deno.ServeHandlerInfo) => Promise<Response>,
  ) {
    try {
      this.#server = Deno.serve({ hostname, port, onListen() {} }, (request, info) => {
        const response = answer(request, this.#cutOff.signal, info).finally(() => this.#underWay.delete(response));
        this.#underWay.add(response);
        return response;
      });
    } catch (thrown) {
      const reason = thrown instanceof Deno.errors.NotCapable
        ? "symbi was started without --allow-net"
        : systemReason(thrown);
      throw new Failure("network", `Cannot listen on ${hostname}:${port}: ${reason}`, "Set bind and port under [http]");
    }
  }

  get origin(): string {
    const { hostname, port } = this.#server.addr;
    return `http://${hostname.includes(":") ? `[${hostname}]` : hostname}:${port}`;
  }

  /** No request is at work after this. */
  async close(): Promise<void> {
    // A shutdown fails the bodies that are still arriving, so they come first.
    await atMost(GRACE_MS, this.#idle());
    this.#cutOff.abort();
    const closed = this.#server.shutdown();
    await this.#idle();
    // It cannot be cut short, so one that a client holds up is left behind.
    await atMost(LINGER_MS, closed);
    this.#server.unref();
  }

  async #idle(): Promise<void> {
    while (this.#underWay.size > 0) await Promise.all(this.#underWay);
  }
}

function atMost(milliseconds: number, work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
