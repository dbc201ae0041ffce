/** A session's webhooks, and the listener that is open while there are any. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { findAgent } from "../agents.ts";
import type { Runtime } from "../runtime.ts";
import { Listener } from "./listener.ts";
import { MemoryInbox } from "./memory_inbox.ts";
import { Receiver } from "./receiver.ts";

const LOG_LINES = 1000;

export class Webhooks {
  /** By path. */
  readonly hooks: Map<string, WebhookSettings> = new Map();
  /** Oldest first. */
  readonly log: { readonly path: string; readonly line: string }[] = [];
  readonly inMemory: MemoryInbox;
  readonly receiver: Receiver;
  #listener?: Listener;

  constructor(readonly runtime: Runtime) {
    const log = (path: string, line: string) => {
      if (this.log.push({ path, line }) > LOG_LINES) this.log.shift();
    };
    this.inMemory = new MemoryInbox(runtime, log);
    this.receiver = new Receiver(runtime, this.inMemory, log);
  }

  urlOf({ path }: Pick<WebhookSettings, "path">): string {
    return this.#listener!.origin + path;
  }

  /** One of the same name is replaced. Throws if it could not take deliveries, and then changes nothing. */
  add(hook: WebhookSettings): void {
    const holder = this.hooks.get(hook.path);
    if (holder && holder.name !== hook.name) {
      throw new Failure("registration", `The path ${cite(hook.path)} belongs to the webhook ${cite(holder.name)}`);
    }
    findAgent(this.runtime.definitions, hook.agent);
    this.receiver.keyOf(hook);
    this.#listener ??= new Listener(this.runtime.bridge.project.config.listener, (request, signal) => {
      const path = URL.parse(request.url)?.pathname ?? "";
      return this.receiver.receive(request, path, this.hooks.get(path), signal);
    });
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
    const listener = this.#listener;
    this.#listener = undefined;
    await listener?.close();
    this.hooks.clear();
  }
}
