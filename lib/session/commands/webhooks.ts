import { WEBHOOK_PATH } from "../../analysis/blocks.ts";
import { isSecretReference } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { alignColumns } from "../../base/style.ts";
import { cite } from "../../base/text.ts";
import { MASK } from "../../bridge/known_secrets.ts";
import { holdInlineKey } from "../../bridge/secrets.ts";
import { oneOf } from "../../builtins/options.ts";
import { PROVIDERS } from "../../catalog/blocks.ts";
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
    summary: "Run a webhook's filter and agent on a payload",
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
        webhooks.log.filter((line) => !path || line.split(" ")[1] === path).slice(-USUAL_LINES).join("\n") ||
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
  const rows = [...webhooks?.hooks.values() ?? []]
    .map((
      hook,
    ) => [
      hook.name,
      webhooks!.urlOf(hook),
      hook.provider,
      hook.agent,
      isSecretReference(hook.secret) ? hook.secret : MASK,
    ]);
  return report(
    rows.length > 0
      ? alignColumns([["Name", "URL", "Provider", "Agent", "Secret"], ...rows]).join("\n")
      : "No webhooks",
  );
}

/** It is the operator's own, so it needs no signature and may be repeated. */
function* test({ workspace, cx }: Call, name: string, json: string): Task<Result> {
  const [webhooks, { passesFilter }, { readForeignJson }] = yield* wait(Promise.all([
    workspace.openWebhooks(),
    import("../../runtime/webhooks/payload.ts"),
    import("../../eval/json_read.ts"),
  ]));
  const [{ receiver }, hook, payload] = [webhooks, webhooks.find(name), readForeignJson(json || "{}")];
  if (!passesFilter(hook, payload)) return report("The filter drops this payload");
  const agent = receiver.agentFor(hook);
  const perform = (signal: AbortSignal) => {
    const outcome = receiver.deliver(hook, agent, payload, signal);
    cx.run.defer(outcome);
    return outcome;
  };
  return report(yield* cx.awaitStep({ effect: "delivery", unrecorded: true, perform }));
}
