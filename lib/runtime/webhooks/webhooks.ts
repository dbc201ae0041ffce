/** A session's webhooks, and the listener that is open while there are any. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite, shorten } from "../../base/text.ts";
import { systemReason } from "../../project/reading.ts";
import { findAgent } from "../agents.ts";
import type { Runtime } from "../runtime.ts";
import { Receiver } from "./receiver.ts";

const LOG_LINES = 1000;

export class Webhooks {
  /** By path. */
  readonly hooks: Map<string, WebhookSettings> = new Map();
  /** Oldest first. */
  readonly log: string[] = [];
  readonly receiver: Receiver;
  #server?: Deno.HttpServer<Deno.NetAddr>;

  constructor(readonly runtime: Runtime) {
    this.receiver = new Receiver(runtime, (path, status, outcome) => {
      const line = `${new Date().toISOString()} ${shorten(path, 100)} ${status || "run"} ${
        outcome.replace(/\s+/g, " ")
      }`;
      if (this.log.push(line) > LOG_LINES) this.log.shift();
      if (runtime.bridge.project.switches.serving) runtime.print(line);
    });
  }

  urlOf({ path }: WebhookSettings): string {
    const { hostname, port } = this.#server!.addr;
    return `http://${hostname.includes(":") ? `[${hostname}]` : hostname}:${port}${path}`;
  }

  /** One of the same name is replaced. Throws if it could not take deliveries, and then changes nothing. */
  add(hook: WebhookSettings): void {
    const holder = this.hooks.get(hook.path);
    if (holder && holder.name !== hook.name) {
      throw new Failure("registration", `The path ${cite(hook.path)} belongs to the webhook ${cite(holder.name)}`);
    }
    findAgent(this.runtime.definitions, hook.agent);
    this.receiver.secretOf(hook);
    this.#server ??= this.#listen();
    for (const { name, path } of this.hooks.values()) if (name === hook.name) this.hooks.delete(path);
    this.hooks.set(hook.path, hook);
  }

  find(nameOrPath: string): WebhookSettings {
    const hook = this.hooks.values().find(({ name, path }) => name === nameOrPath || path === nameOrPath);
    if (!hook) throw new Failure("command", `There is no webhook ${cite(nameOrPath)}`, ":webhook list lists them");
    return hook;
  }

  async remove({ path }: WebhookSettings): Promise<void> {
    this.hooks.delete(path);
    if (this.hooks.size === 0) await this.close();
  }

  /** Requests under way are answered. Those that were accepted go on in the background. */
  async close(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    // A sender that never finishes its request must not hold up the end.
    const timer = setTimeout(() => this.#cutOff.abort(), 2000);
    await server?.shutdown();
    clearTimeout(timer);
    this.hooks.clear();
  }

  #cutOff = new AbortController();

  #listen(): Deno.HttpServer<Deno.NetAddr> {
    const { bind: hostname, port } = this.runtime.bridge.project.config.listener;
    const { signal } = this.#cutOff = new AbortController();
    try {
      return Deno.serve({ hostname, port, signal, onListen() {} }, (request) => {
        const path = URL.parse(request.url)?.pathname ?? "";
        return this.receiver.receive(request, path, this.hooks.get(path));
      });
    } catch (thrown) {
      const reason = thrown instanceof Deno.errors.NotCapable
        ? "symbi was started without --allow-net"
        : systemReason(thrown);
      throw new Failure("network", `Cannot listen on ${hostname}:${port}: ${reason}`, "Set bind and port under [http]");
    }
  }
}
