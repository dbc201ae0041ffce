/** A session's state, and the running of code against it. */

import type { WebhookSettings } from "../analysis/blocks.ts";
import { resolve } from "../analysis/resolve.ts";
import { Failure, messageOf, throwIfAny } from "../base/diagnostic.ts";
import { suggest } from "../base/suggest.ts";
import { cite, listed } from "../base/text.ts";
import { Bridge } from "../bridge/bridge.ts";
import type { Recorder } from "../bridge/handlers/recorder.ts";
import { hostNative } from "../bridge/host.ts";
import type { SpawnedAgent } from "../bridge/principal.ts";
import { createBuiltins } from "../builtins/builtins.ts";
import type { Machine } from "../eval/budget.ts";
import type { Native } from "../eval/callables.ts";
import { settled } from "../eval/calls.ts";
import { RunContext, type Task } from "../eval/context.ts";
import { type AgentDefinition, type Definitions, emptyDefinitions } from "../eval/definitions.ts";
import { type EffectHandler, LIVE } from "../eval/handler.ts";
import { type Externals, Linker, type Routine } from "../eval/linker.ts";
import { AgentHandle, DateTime, type Value } from "../eval/values.ts";
import type { Project } from "../project/project.ts";
import { externalsOf } from "../runtime/externals.ts";
import { Lifecycle } from "../runtime/lifecycle.ts";
import { Monitor } from "../runtime/monitor.ts";
import { Webhooks } from "../runtime/webhooks/webhooks.ts";
import type { Program } from "../syntax/parse.ts";
import { isDeclaration, type Item, wordOf } from "../syntax/tree.ts";
import { declare, type Declared } from "./declare.ts";
import { NOTHING, type Result, type RunOptions } from "./result.ts";

export interface RuntimeOptions {
  readonly project: Project;
  readonly machine: Machine;
  /** Takes what belongs on stderr. */
  readonly writeLine: (line: string) => void;
  readonly hostFunctions?: Readonly<Record<string, (...args: never[]) => unknown>>;
  /** The default is the real one. */
  readonly handler?: EffectHandler;
}

export class Engine {
  readonly bridge: Bridge;
  readonly machine: Machine;
  readonly monitor: Monitor;
  readonly natives: ReadonlyMap<string, Native>;
  readonly lifecycle: Lifecycle;
  ended = false;
  /** Absent until there has been a use for them. */
  webhooks?: Webhooks;
  recorder?: Recorder;
  readonly #externals: Externals;
  #declared: Declared = { definitions: emptyDefinitions(), metadata: new Map() };
  readonly #agentNames = new Map<string, string>();
  readonly #plainLinkers = new WeakMap<Definitions, Linker>();
  readonly #cooperativeLinkers = new WeakMap<Definitions, Linker>();

  constructor(readonly runtimeOptions: RuntimeOptions) {
    const { project, machine, writeLine, hostFunctions = {} } = runtimeOptions;
    const monitor = this.monitor = new Monitor(machine, (text) => bridge.mask(text));
    const bridge: Bridge = this.bridge = new Bridge(project, writeLine, monitor);
    const natives = this.natives = createBuiltins(bridge);
    for (const [name, host] of Object.entries(hostFunctions)) natives.set(name, hostNative(name, host, bridge));
    this.machine = machine;
    this.lifecycle = new Lifecycle(monitor);
    this.#externals = externalsOf(this);
    bridge.isDeclared = (name) => this.definitions.agents.get(name) !== undefined;
  }

  get declared(): Declared {
    return this.#declared;
  }

  get definitions(): Definitions {
    return this.#declared.definitions;
  }

  linker(definitions: Definitions = this.definitions, cooperative = false): Linker {
    const linkers = cooperative ? this.#cooperativeLinkers : this.#plainLinkers;
    if (!linkers.has(definitions)) {
      linkers.set(definitions, new Linker(definitions, this.natives, this.#externals, cooperative));
    }
    return linkers.get(definitions)!;
  }

  /** The operator's. */
  invocation({ signal, cooperative, user, handler, strand = "0" }: RunOptions, definitions?: Definitions): RunContext {
    return new RunContext({
      linker: this.linker(definitions, cooperative),
      limits: this.bridge.project.config.limits,
      machine: this.machine,
      observe: this.monitor.observe,
      handler: handler ?? this.runtimeOptions.handler ?? LIVE,
      strand,
      signal,
      user,
    });
  }

  /** Runs a program as the operator. Its declarations, `let` among them, take effect only if all of it succeeds. */
  async run(program: Program, options: RunOptions): Promise<Result> {
    throwIfAny(program.diagnostics);
    const last = program.items.findLast(({ kind }) => kind !== "test") ?? program.items.at(-1);
    if (!last) return NOTHING;
    const { variables } = this.definitions;
    const resolution = resolve(program, (name) => variables.get(name) !== undefined);
    throwIfAny(resolution.diagnostics);

    const created: AgentHandle[] = [];
    const staged = declare(program, resolution, this.#declared, {
      allowedCapabilities: this.bridge.project.config.allowedCapabilities,
      allowUnenforced: this.bridge.project.switches.allowUnenforced,
      newAgent: (name) => {
        const identity = this.bridge.identify(this.invocation(options), name);
        created.push(new AgentHandle(identity.id, name, new DateTime(Date.parse(identity.created)), "Created"));
        return created.at(-1)!;
      },
    });

    for (const { message } of staged.warnings) this.bridge.warn(message);

    const cx = this.invocation(options, staged.definitions);
    const redeclared = [...resolution.declaredVariables].flatMap((name) => variables.get(name) ?? [])
      .map((cell) => [cell, { ...cell }] as const);
    let value: Value = null;
    try {
      if (!program.items.every(isDeclaration)) value = await cx.run(start(cx, cx.linker.routine(resolution.script)));
    } catch (thrown) {
      for (const [cell, was] of redeclared) Object.assign(cell, was);
      throw thrown;
    }

    this.#declared = staged;
    for (const { id, name } of created) {
      this.#agentNames.set(id, name);
      this.bridge.spawned.delete(name);
      this.monitor.trace({ event: "AgentCreated", agentId: id, detail: name });
    }
    if (!this.bridge.project.switches.withoutWebhooks) {
      for (const hook of staged.webhooks) await this.#listenFor(hook);
    }
    if (isDeclaration(last)) return { kind: "declared", value: declaredValue(last, cx.linker) };
    return { kind: last.kind === "let" ? "declared" : "value", value };
  }

  async openWebhooks(): Promise<Webhooks> {
    const { Webhooks } = await import("../runtime/webhooks/webhooks.ts");
    return this.webhooks ??= new Webhooks(this);
  }

  /** One that cannot listen takes no deliveries, which is safe. */
  async #listenFor(hook: WebhookSettings): Promise<void> {
    const webhooks = await this.openWebhooks();
    try {
      webhooks.add(hook);
      this.bridge.print(`Webhook ${cite(hook.name)} is listening at ${webhooks.urlOf(hook)}`);
    } catch (thrown) {
      this.bridge.warn(`Webhook ${cite(hook.name)} is not listening. ${messageOf(thrown)}`);
    }
  }

  /** By name, UUID or the start of one. */
  findAgent(id: string): AgentDefinition {
    const { agents } = this.definitions;
    const exact = agents.get(id) ?? agents.get(this.#agentNames.get(id) ?? "");
    if (exact) return exact;
    const names = [...this.#agentNames].filter(([uuid]) => uuid.startsWith(id.toLowerCase())).map(([, name]) => name);
    if (names.length === 1) return agents.get(names[0])!;
    if (names.length > 1) {
      const hint = `Give more of the id, or a name such as ${listed(names.slice(0, 3).map(cite), "or")}`;
      throw new Failure("agent", `The id ${cite(id)} is ambiguous: it matches ${names.length} agents`, hint);
    }
    const hint = suggest(id, agents.names()) ?? "Give the name or the id of an agent, as :agents lists them";
    throw new Failure("agent", `Agent ${cite(id)} not found`, hint);
  }

  forgetAgent({ id, name }: AgentHandle): void {
    const { definitions, metadata } = this.#declared;
    const agents = definitions.agents.with(new Map([[name, undefined]]));
    this.#declared = { definitions: { ...definitions, agents }, metadata };
    this.#agentNames.delete(id);
  }

  async end(): Promise<void> {
    this.ended = true;
    await this.webhooks?.close();
    await this.lifecycle.cancel("the session ended");
  }

  /** Puts other definitions in the place of all that the session has. */
  async replace(declared: Declared, reason: string, spawned: readonly SpawnedAgent[] = []): Promise<void> {
    await this.webhooks?.close();
    await this.lifecycle.cancel(reason);
    this.bridge.ephemeral.clear();
    this.#declared = declared;
    this.bridge.spawned.clear();
    for (const agent of spawned) this.bridge.spawned.set(agent.name, agent);
    this.#agentNames.clear();
    for (const [name, { handle }] of declared.definitions.agents.toMap()) this.#agentNames.set(handle.id, name);
  }
}

function* start(cx: RunContext, script: Routine): Task {
  return yield* settled(script.compile()(cx, 0, []));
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
