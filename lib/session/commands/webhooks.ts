import { WEBHOOK_PATH, type WebhookSettings } from "../../analysis/blocks.ts";
import { isSecretReference } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { textTable } from "../../base/table.ts";
import { cite } from "../../base/text.ts";
import { MASK } from "../../bridge/known_secrets.ts";
import { holdInlineKey } from "../../bridge/secrets.ts";
import { oneOf } from "../../builtins/options.ts";
import { PROVIDERS } from "../../catalog/blocks.ts";
import { toPlain } from "../../eval/plain.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { findAgent } from "../../runtime/agents.ts";
import { report, type Result } from "../result.ts";
import { ID } from "./agents.ts";
import type { Call, Command, Parameter } from "./command.ts";
import { unquoted } from "./session.ts";

const USUAL_LINES = 20;

const HOOK: Parameter = {
  name: "webhook",
  candidates: (workspace) => [...workspace.webhooks?.hooks.values() ?? []].map(({ name }) => name),
};

export const WEBHOOK_COMMANDS: readonly Command[] = [
  {
    name: "webhook add",
    parameters: [{ name: "path" }, ID, { name: "secret", secret: true }, {
      name: "provider",
      optional: true,
      candidates: () => PROVIDERS,
    }],
    summary: "Have signed deliveries to a path run an agent",
    run: add,
  },
  { name: "webhook list", summary: "List the webhooks", run: list },
  {
    name: "webhook remove",
    parameters: [HOOK],
    summary: "Remove a webhook, by name or path",
    async run({ workspace }, name): Promise<Result> {
      const webhooks = await workspace.openWebhooks();
      await webhooks.remove(webhooks.find(name));
      return report(`Removed webhook ${cite(name)}`);
    },
  },
  {
    name: "webhook test",
    parameters: [HOOK, { name: "json", optional: true, rest: true }],
    summary: "Run a webhook's filter and agent on a payload, which the name of an event may precede",
    run: test,
  },
  {
    name: "webhook logs",
    parameters: [{ ...HOOK, optional: true }],
    summary: "Show what became of the latest deliveries",
    async run({ workspace }, name): Promise<Result> {
      const webhooks = await workspace.openWebhooks();
      const path = name && webhooks.find(name).path;
      return report(
        webhooks.log.filter((entry) => !path || entry.path === path).slice(-USUAL_LINES).map(({ line }) => line).join(
          "\n",
        ) ||
          "No deliveries",
      );
    },
  },
];

async function add({ workspace }: Call, path: string, id: string, secret: string, provider: string): Promise<Result> {
  if (!WEBHOOK_PATH.test(path)) {
    throw new Failure("command", `${cite(path)} is not a path`, 'For example "/hooks/orders"');
  }
  const hook = {
    name: path,
    path,
    agent: findAgent(workspace.definitions, id).handle.name,
    secret: unquoted(secret),
    provider: oneOf(provider.toLowerCase() || "custom", PROVIDERS, "Unknown provider"),
  };
  if (hook.secret === "") throw new Failure("command", "A webhook's secret cannot be empty");
  holdInlineKey(workspace.bridge, hook);
  const webhooks = await workspace.openWebhooks();
  webhooks.add(hook);
  return report(`Listening at ${webhooks.urlOf(hook)}`);
}

function list({ workspace: { webhooks } }: Call): Result {
  return report(
    webhooks?.hooks.size ? webhookTable(webhooks.hooks.values(), webhooks.urlOf({ path: "" })) : "No webhooks",
  );
}

export function webhookTable(hooks: Iterable<WebhookSettings>, origin: string): string {
  const rows = Array.from(hooks, ({ name, path, provider, agent, secret }) => [
    name,
    origin + path,
    provider,
    agent,
    isSecretReference(secret) ? secret : MASK,
  ]);
  return textTable(["Name", "URL", "Provider", "Agent", "Secret"], rows);
}

/** It is the operator's own, so it needs no signature and may be repeated. */
function* test({ workspace, cx }: Call, name: string, text: string): Task<Result> {
  const [webhooks, { wantsEvent, wantsPayload }, { CONVENTIONS }, { readForeignJson }] = yield* wait(Promise.all([
    workspace.openWebhooks(),
    import("../../runtime/webhooks/payload.ts"),
    import("../../runtime/webhooks/providers.ts"),
    import("../../eval/json_read.ts"),
  ]));
  const [, named, input = "{}"] = /^(?:([a-z/]\S*)\s+(?=\S))?(.+)?/is.exec(text)!;
  const [hook, payload] = [webhooks.find(name), toPlain(readForeignJson(input))];
  const event = named ?? CONVENTIONS[hook.provider].envelopeOf(new Headers(), payload).event;
  if (!wantsPayload(hook, input)) return report("The filter drops this payload");
  if (!wantsEvent(hook, event)) {
    return report(
      event ? `The filter drops the event ${cite(event)}` : "The filter needs an event. Name one before the payload",
    );
  }
  const delivery = { hook, agent: webhooks.receiver.agentFor(hook), input, event };
  const perform = (signal: AbortSignal) => {
    const { ending } = webhooks.inMemory.start(delivery, signal);
    cx.run.defer(ending);
    return ending;
  };
  return report(yield* cx.awaitStep({ effect: "delivery", unrecorded: true, perform }));
}
