/** Running programs as the operator, and adopting what they declare. */

import type { WebhookSettings } from "../analysis/blocks.ts";
import { type Clash, clashes } from "../analysis/clashes.ts";
import { resolve } from "../analysis/resolve.ts";
import { messageOf, throwIfAny } from "../base/diagnostic.ts";
import { cite } from "../base/text.ts";
import { identify } from "../bridge/ambient.ts";
import { holdInlineKey } from "../bridge/secrets.ts";
import type { RunContext } from "../eval/context.ts";
import type { Cell } from "../eval/definitions.ts";
import type { Linker } from "../eval/linker.ts";
import { settled, type Task, wait } from "../eval/tasks/task.ts";
import { AgentHandle, DateTime, type Value } from "../eval/values.ts";
import type { Program } from "../syntax/parse.ts";
import { isDeclaration, type Item, wordOf } from "../syntax/tree.ts";
import { declare, type Declared, extended, PROMPT, settingOf, type Staged } from "./declare.ts";
import { refuseHabits } from "./habits.ts";
import { NOTHING, type Result } from "./result.ts";
import type { Workspace } from "./workspace.ts";

/** Of two files that declare one name, the first in order of their paths keeps it. */
export function* evaluateFiles(workspace: Workspace, cx: RunContext, programs: readonly Program[]): Task<void> {
  const shadowed = Map.groupBy(clashes(programs), ({ location }) => location.source);
  for (const program of programs) yield* evaluate(workspace, cx, program, { shadowed: shadowed.get(program.source) });
}

export interface EvaluateOptions {
  /** The declarations that do not take effect. */
  readonly shadowed?: readonly Clash[];
  /** It was accepted when it was written, so it is not checked for habits. */
  readonly isStored?: boolean;
}

/** Its declarations, `let` among them, take effect only if all of it succeeds. */
export function* evaluate(
  workspace: Workspace,
  cx: RunContext,
  program: Program,
  { shadowed = [], isStored = false }: EvaluateOptions = {},
): Task<Result> {
  throwIfAny(program.diagnostics);
  const last = program.items.findLast(({ kind }) => kind !== "test") ?? program.items.at(-1);
  if (!last) return NOTHING;
  const { runtime, declared: before, bridge: { project: { config, switches } } } = workspace;
  const resolution = resolve(program, (name) => before.definitions.variables.get(name) !== undefined);
  throwIfAny(resolution.diagnostics);

  const staged = declare(settingOf(program), resolution, before, {
    allowedCapabilities: config.allowedCapabilities,
    allowUnenforced: switches.allowUnenforced,
    newAgent(name): AgentHandle {
      const { id, created } = identify(cx, name);
      return new AgentHandle(id, name, new DateTime(Date.parse(created)), "Created");
    },
  });
  for (const hook of staged.webhooks) holdInlineKey(workspace.bridge, hook);
  if (!isStored) yield* refuseHabits(runtime, program, resolution, staged.definitions);
  for (const { message } of staged.warnings) cx.warn(message);

  const linker = cx.linker = runtime.linker(staged.definitions, cx.linker.cooperative);
  const isScript = !program.items.every(isDeclaration);
  const value = isScript ? yield* settled(linker.routine(resolution.script).compile()(cx, 0, [])) : null;
  cx.fiber.throwIfCancelled();

  adopt(workspace, cx, before, staged, shadowed);
  if (program.source.name !== PROMPT) workspace.files.set(program.source.name, program.source);
  for (const hook of switches.withoutWebhooks ? [] : staged.webhooks) {
    if (!shadowed.some(({ kind, name }) => kind === "webhook" && name === hook.name)) {
      yield* listen(workspace, cx, hook);
    }
  }
  if (isDeclaration(last)) return { kind: "declared", value: declaredValue(last, linker) };
  return { kind: last.kind === "let" ? "declared" : "value", value };
}

/** Another input may have declared things meanwhile, so it is the changes that are applied, to the session as it is. */
function adopt(
  workspace: Workspace,
  cx: RunContext,
  before: Declared,
  staged: Staged,
  shadowed: readonly Clash[],
): void {
  const { runtime, definitions: now } = workspace;
  const { changes } = staged;
  for (const { kind, name } of shadowed) if (kind !== "webhook") changes[`${kind}s`].delete(name);
  const created: AgentHandle[] = [];
  for (const [name, agent] of changes.agents) {
    const handle = now.agents.get(name)?.handle;
    if (handle) changes.agents.set(name, { ...agent, handle });
    else if (agent.handle.state === "Destroyed") changes.agents.delete(name);
    else created.push(agent.handle);
  }
  const isAsStaged = now === before.definitions && shadowed.length === 0;
  runtime.definitions = isAsStaged ? staged.definitions : extended(now, changes);
  cx.linker = runtime.linker(runtime.definitions, cx.linker.cooperative);
  if (staged.metadata !== before.metadata) workspace.metadata = staged.metadata;
  release(workspace, cx, [...changes.variables.keys()].flatMap((name) => now.variables.get(name) ?? []));
  for (const agent of created) {
    if (runtime.spawned.get(agent.name)) runtime.spawned = runtime.spawned.with(new Map([[agent.name, undefined]]));
    cx.emit({ type: "AgentCreated", agent, detail: agent.name });
  }
}

/** Compiled code holds on to a variable that was replaced. Its value is let go once the runs that can see it end. */
function release({ runtime }: Workspace, cx: RunContext, replaced: readonly Cell[]): void {
  if (replaced.length === 0) return;
  const holders = new Set(runtime.live.values().filter((run) => run !== cx.run).map(({ rootId }) => rootId));
  const releaseIfFree = () => {
    if (runtime.live.values().some(({ rootId }) => holders.has(rootId))) return;
    for (const cell of replaced) cell.value = cell.growth = undefined;
    runtime.onEnd.delete(releaseIfFree);
  };
  runtime.onEnd.add(releaseIfFree);
  releaseIfFree();
}

/** One that cannot listen takes no deliveries, which is safe. */
function* listen(workspace: Workspace, cx: RunContext, hook: WebhookSettings): Task<void> {
  const webhooks = yield* wait(workspace.openWebhooks());
  try {
    webhooks.add(hook);
    workspace.runtime.print(`Webhook ${cite(hook.name)} is listening at ${webhooks.urlOf(hook)}`);
  } catch (thrown) {
    cx.warn(`Webhook ${cite(hook.name)} is not listening. ${messageOf(thrown)}`);
  }
}

function declaredValue(item: Item, linker: Linker): Value {
  switch (item.kind) {
    case "function":
    case "behavior":
      return linker.closure(linker.definitions.functions.get(item.name.text)!.procedure);
    case "agent":
      return linker.definitions.agents.get(item.name.text)!.handle;
    case "test":
      return `Test(${wordOf(item.title)})`;
    case "struct":
      return `Struct(${item.name.text})`;
    case "alias":
      return `Type(${item.name.text})`;
    default:
      return null;
  }
}
