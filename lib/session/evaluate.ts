/** Running programs as the operator, and adopting what they declare. */

import type { WebhookSettings } from "../analysis/blocks.ts";
import { type Clash, clashes } from "../analysis/clashes.ts";
import type { Resolution } from "../analysis/resolution.ts";
import { resolve } from "../analysis/resolve.ts";
import { scheduleBlocks } from "../analysis/schedules.ts";
import { Failure, isError, messageOf, throwIfAny } from "../base/diagnostic.ts";
import type { Source } from "../base/source.ts";
import { cite } from "../base/text.ts";
import { identify } from "../bridge/ambient.ts";
import { holdInlineKey } from "../bridge/secrets.ts";
import type { RunContext } from "../eval/context.ts";
import { Cell, type Definitions } from "../eval/definitions.ts";
import type { Linker } from "../eval/linker.ts";
import { keyIn, keyOf, partsOf } from "../eval/namespaces.ts";
import { isUncatchable } from "../eval/tasks/faults.ts";
import { settled, type Task, wait } from "../eval/tasks/task.ts";
import { AgentHandle, DateTime, type Value } from "../eval/values.ts";
import { waiversOf } from "../project/project.ts";
import { parse, type Program } from "../syntax/parse.ts";
import { isDeclaration, isLet, type Item, wordOf } from "../syntax/tree.ts";
import { declare, type Declared, extended, PROMPT, settingOf, type Staged } from "./declare.ts";
import { refuseHabits } from "./habits.ts";
import {
  addImports,
  addModule,
  Importer,
  isLoaded,
  type Linked,
  type Plan,
  refuseAssignedImports,
  takeovers,
} from "./imports.ts";
import { NOTHING, type Result } from "./result.ts";
import { isResultName } from "./results.ts";
import type { Workspace } from "./workspace.ts";

interface FileOptions {
  /** A file that will be run after them. */
  readonly next?: Program;
  /** The others are not run, and just keep their names. */
  readonly only?: readonly Program[];
  /** With it, a file that fails does not stop the others. */
  onFailure?(program: Program, failure: Failure): void;
}

/** Of two files that declare one name, the first in order of their paths keeps it. One that is also imported runs once. */
export function* evaluateFiles(
  workspace: Workspace,
  cx: RunContext,
  programs: readonly Program[],
  { next, only = programs, onFailure }: FileOptions = {},
): Task<void> {
  if (programs.length === 0) return;
  const clashing = Map.groupBy(clashes(programs), ({ location }) => location.source);
  const readable = [...programs, next ?? []].flat().filter(({ status }) => status === "complete");
  const importer = yield* Importer.of(workspace.bridge, readable);
  const plans = new Map(readable.map((program) => [program, importer.plan(program)]));
  const imported = new Set(plans.values().flatMap(({ modules }) => modules).map(({ source }) => source.name));

  function* evaluateFile(program: Program): Task<void> {
    throwIfAny(program.diagnostics);
    const shadowed = clashing.get(program.source);
    const path = imported.size > 0 && importer.pathOf(program.source);
    if (path && imported.has(path)) yield* shareVariables(workspace, cx, importer, path, shadowed);
    const items = path && imported.has(path) ? program.items.filter(isDeclaration) : program.items;
    yield* evaluatePlan(workspace, cx, { ...program, items }, importer, plans.get(program)!, { shadowed });
  }

  for (const program of only) {
    try {
      yield* evaluateFile(program);
    } catch (thrown) {
      if (!onFailure || !(thrown instanceof Failure) || isUncatchable(thrown)) throw thrown;
      onFailure(program, thrown);
    }
  }
}

/** Loads a module and those that it imports, as far as they have changed. */
export function* evaluateModule(workspace: Workspace, cx: RunContext, importer: Importer, path: string): Task<void> {
  const plan = importer.planModule(path);
  yield* loadModules(workspace, cx, [...plan.modules, plan], together(importer, plan));
}

/** Loads a file as a module, and gives the session variables with the same values. */
function* shareVariables(
  workspace: Workspace,
  cx: RunContext,
  importer: Importer,
  path: string,
  shadowed: readonly Clash[] = [],
): Task<void> {
  yield* evaluateModule(workspace, cx, importer, path);
  const { definitions } = workspace;
  const shared = [...definitions.variables.toMap()].flatMap(([key, cell]) => {
    const { module, name } = partsOf(key);
    const isShadowed = shadowed.some((clash) => clash.kind === "variable" && clash.name === name);
    return module === path && name !== "" && !isShadowed ? [[name, cell.fork()] as const] : [];
  });
  workspace.runtime.definitions = { ...definitions, variables: definitions.variables.with(new Map(shared)) };
}

interface EvaluateOptions {
  /** The declarations that do not take effect. */
  readonly shadowed?: readonly Clash[];
  /** It was accepted when it was written, so it is not checked for habits. */
  readonly isStored?: boolean;
}

/** Its declarations, `let` among them, take effect only if all of it succeeds. A module that has loaded stays. */
export function* evaluate(
  workspace: Workspace,
  cx: RunContext,
  program: Program,
  options: EvaluateOptions = {},
): Task<Result> {
  throwIfAny(program.diagnostics);
  const importer = yield* Importer.of(workspace.bridge, [program]);
  return yield* evaluatePlan(workspace, cx, program, importer, importer.plan(program), options);
}

/** `program` may have only some of the items of the file that the plan is for. */
export function* evaluatePlan(
  workspace: Workspace,
  cx: RunContext,
  program: Program,
  importer: Importer,
  plan: Plan,
  options: EvaluateOptions = {},
): Task<Result> {
  const isTogether = together(importer, plan);
  yield* loadModules(workspace, cx, plan.modules, isTogether);
  return yield* run(workspace, cx, program, plan, { ...options, isTogether });
}

function together(importer: Importer, plan: Plan): (other: Source) => boolean {
  return (other) => [plan, ...plan.modules].some(({ source }) => importer.pathOf(source) === importer.pathOf(other));
}

function* loadModules(
  workspace: Workspace,
  cx: RunContext,
  modules: readonly Linked[],
  isTogether: RunOptions["isTogether"],
): Task<void> {
  for (const module of modules) {
    if (isLoaded(module, workspace.definitions)) continue;
    yield* run(workspace, cx, parse(module.source), module, { isTogether, isWholeModule: true });
  }
}

interface RunOptions extends EvaluateOptions {
  /** Whether a file is among those that are being loaded. */
  readonly isTogether: (other: Source) => boolean;
  readonly isWholeModule?: boolean;
}

function* run(workspace: Workspace, cx: RunContext, program: Program, file: Linked, options: RunOptions): Task<Result> {
  const { shadowed = [], isStored = false, isWholeModule = false } = options;
  const { source, items } = program;
  const last = items.findLast(({ kind }) => kind !== "test") ?? items.at(-1);
  if (!last && !isWholeModule) {
    if (source.name !== PROMPT) workspace.files.set(source.name, source);
    return NOTHING;
  }
  const { runtime, declared: before, bridge: { project } } = workspace;
  const { module } = file.namespace;
  const resolution = resolveIn(program, file, before.definitions);
  const staged = stage(workspace, cx, program, resolution, file, options);
  const definitions = extended(before.definitions, staged.changes);
  for (const hook of staged.webhooks) holdInlineKey(workspace.bridge, hook);
  const visible = source.name === PROMPT ? withResults(workspace, cx, resolution, definitions) : definitions;
  if (!isStored) yield* refuseHabits(runtime, program, resolution, visible);
  for (const { message } of staged.warnings) cx.warn(message);
  for (const { name } of file.texts) project.imported.add(name);
  if (file.texts.length > 0) runtime.bridge.refresh();

  const linker = cx.linker = runtime.linker(visible, cx.linker.cooperative);
  const isScript = !items.every(isDeclaration);
  const value = isScript ? yield* settled(linker.routine(resolution.script).compile()(cx, 0, [])) : null;
  cx.fiber.throwIfCancelled();

  adopt(workspace, cx, before, { ...staged, definitions }, shadowed);
  if (resolution.variables.size > 0) workspace.results.dropOversized();
  if (source.name !== PROMPT) (module ? workspace.modules : workspace.files).set(source.name, source);
  if (module || !last) return NOTHING;
  for (const hook of project.switches.withoutWebhooks ? [] : staged.webhooks) {
    if (!shadowed.some(({ kind, name }) => kind === "webhook" && name === hook.name)) {
      yield* listen(workspace, cx, hook);
    }
  }
  for (const { node, owner } of project.switches.withoutWebhooks ? [] : scheduleBlocks(items)) {
    cx.warn(`The schedule ${cite(node.name?.text ?? owner ?? "")} fires only under symbi serve`);
  }
  if (isDeclaration(last)) return { kind: "declared", value: declaredValue(last, linker) };
  return { kind: isLet(last) ? "declared" : "value", value };
}

/** Lends an input the `_` and its kind that it uses, and that the user has not defined. */
function withResults({ results }: Workspace, cx: RunContext, { free }: Resolution, base: Definitions): Definitions {
  const isOwn = (name: string) =>
    [base.variables, base.functions, base.agents, base.types, base.imports].some((table) => table.get(name));
  const lent = new Map<string, Cell>();
  for (const { name: { text } } of free) {
    const value = isResultName(text) && !lent.has(text) && !isOwn(text) ? results.recall(cx, text) : undefined;
    if (value !== undefined) lent.set(text, new Cell(value));
  }
  return lent.size > 0 ? { ...base, variables: base.variables.with(lent) } : base;
}

function resolveIn(program: Program, file: Linked, definitions: Definitions): Resolution {
  const namespace = program.source.name === PROMPT ? undefined : file.namespace;
  const isVariable = (name: string) =>
    definitions.variables.get(namespace ? keyIn(namespace.module, name) : keyOf(name, definitions)) !== undefined;
  const resolution = resolve(program, isVariable, namespace);
  throwIfAny(resolution.diagnostics);
  if (!namespace) refuseAssignedImports(resolution, definitions);
  return resolution;
}

function stage(
  { declared: before, bridge: { project } }: Workspace,
  cx: RunContext,
  program: Program,
  resolution: Resolution,
  file: Linked,
  { isTogether, isWholeModule }: RunOptions,
): Staged {
  const { definitions: base } = before;
  const { module } = file.namespace;
  // A block of metadata that was typed at the prompt is not for a module's agents.
  const staged = declare(settingOf(program), resolution, module ? { ...before, metadata: new Map() } : before, {
    allowedCapabilities: project.config.allowedCapabilities,
    ...waiversOf(project),
    newAgent(name): AgentHandle {
      const { id, created } = identify(cx, name);
      return new AgentHandle(id, name, new DateTime(Date.parse(created)), "Created");
    },
  });
  const { changes } = staged;
  addImports(changes, file, base);
  if (isWholeModule) addModule(changes, file, base);
  const taken = takeovers(changes, file, base, isTogether);
  throwIfAny(taken.filter(isError));
  return {
    ...staged,
    metadata: module ? before.metadata : staged.metadata,
    warnings: [...staged.warnings, ...taken],
  };
}

/** Another input may have declared things meanwhile, so it is the changes that are applied, to the session as it is. */
function adopt(
  workspace: Workspace,
  cx: RunContext,
  before: Declared,
  staged: Staged & Declared,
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
    case "enum":
      return `Enum(${item.name.text})`;
    case "import":
      return `Import(${wordOf(item.path)})`;
    default:
      return null;
  }
}
