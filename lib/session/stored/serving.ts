/** What makes a session a server. */

import type { WebhookSettings } from "../../analysis/blocks.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { openDeliveries } from "../../bridge/webhooks/seen.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Workspace } from "../workspace.ts";
import { StoredInbox } from "./stored_inbox.ts";
import { Worker } from "./worker.ts";

/** Gives the worker, if runs are stored. A server that cannot start has executed nothing. */
export async function serve(host: Workspace, hooks: readonly WebhookSettings[]): Promise<Worker | undefined> {
  const { bridge, bridge: { project: { config } } } = host;
  if (hooks.length === 0 && !(config.runs.store && bridge.store.isThere)) {
    const hint = "Declare one in a webhook block";
    throw new Failure("config", "There is no webhook to serve, and no stored run to go on with", hint);
  }
  const [webhooks, { runs }] = await Promise.all([host.openWebhooks(), bridge.store.open(), openDeliveries(bridge)]);
  const worker = config.runs.store ? new Worker(host, runs, webhooks.receiver.bodies) : undefined;
  if (worker) webhooks.receiver.inbox = new StoredInbox(worker);
  for (const hook of hooks) {
    try {
      webhooks.add(hook);
    } catch (thrown) {
      const { code, message, hint } = asFailure(thrown);
      throw new Failure(code, `Cannot serve webhook ${cite(hook.name)}. ${message}`, hint);
    }
  }
  worker?.start();
  return worker;
}
