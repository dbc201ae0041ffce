/** A deployment's webhooks. What they accept is a run in the store, which any server may execute. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { findAgent } from "../../runtime/agents.ts";
import type { Inbox } from "../../runtime/webhooks/inbox.ts";
import { MemoryInbox } from "../../runtime/webhooks/memory_inbox.ts";
import { Receiver } from "../../runtime/webhooks/receiver.ts";
import type { Deployment } from "./deployment.ts";
import type { Service } from "./service.ts";

export class Hooks {
  readonly byPath: Map<string, WebhookSettings> = new Map();
  readonly receiver: Receiver;

  /** Throws if one could not take deliveries. */
  constructor(service: Service, deployment: Deployment) {
    const { runtime, definitions } = deployment.workspace;
    const log = (_path: string, line: string) => runtime.print(line);
    const stored: Inbox = {
      accept: ({ hook: { agent, path }, event, input }, fingerprint) =>
        service.queue(deployment, { kind: "delivery", agent, path, event, input }, fingerprint),
    };
    const inbox = service.project.config.runs.store ? stored : new MemoryInbox(runtime, log);
    this.receiver = new Receiver(runtime, inbox, log, service.bodies);
    for (const hook of deployment.hooks) {
      try {
        const holder = this.byPath.getOrInsert(hook.path, hook);
        if (holder !== hook) {
          throw new Failure("registration", `The path ${cite(hook.path)} belongs to the webhook ${cite(holder.name)}`);
        }
        findAgent(definitions, hook.agent);
        this.receiver.keyOf(hook);
      } catch (thrown) {
        const { code, message, hint } = asFailure(thrown);
        throw new Failure(code, `Cannot serve webhook ${cite(hook.name)}. ${message}`, hint);
      }
    }
  }
}
