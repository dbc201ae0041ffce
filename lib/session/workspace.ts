/** What a session has declared and opened. Inputs and commands act on it. */

import type { Source } from "../base/source.ts";
import type { Bridge } from "../bridge/bridge.ts";
import type { Recorder } from "../bridge/handlers/recorder.ts";
import { Connections } from "../eval/connections.ts";
import type { RunContext } from "../eval/context.ts";
import { Cell, type Definitions } from "../eval/definitions.ts";
import { importedTexts } from "../eval/namespaces.ts";
import type { SpawnedAgent } from "../eval/spawned.ts";
import { Table } from "../eval/table.ts";
import { type Cancellation, cancelledBecause } from "../eval/tasks/cancellation.ts";
import { type Task, wait } from "../eval/tasks/task.ts";
import type { AgentHandle, Value } from "../eval/values.ts";
import { stopAll } from "../runtime/background.ts";
import { Monitor } from "../runtime/monitor.ts";
import type { Run } from "../runtime/run.ts";
import { Runtime, type RuntimeOptions } from "../runtime/runtime.ts";
import { RecentEvents } from "../runtime/trace/recent.ts";
import type { Webhooks } from "../runtime/webhooks/webhooks.ts";
import type { Remote } from "./admin/remote.ts";
import type { Declared, Metadata } from "./declare.ts";
import { Results } from "./results.ts";

export const SESSION_ENDED: Cancellation = cancelledBecause("the session ended");

export class Workspace {
  readonly runtime: Runtime;
  readonly bridge: Bridge;
  readonly monitor: Monitor = new Monitor();
  /** For `:trace`. Only a session fills it, since a server or a test has no prompt. */
  readonly recent: RecentEvents = new RecentEvents();
  readonly results: Results;
  metadata: Metadata = new Map();
  /** The last input that was code, whether or not it ran. */
  lastCode = "";
  /** The files and folders that `:load` was given, in the order in which each was last loaded. */
  readonly loaded: Set<string> = new Set();
  /** The files that have been run, by name, in that order. */
  readonly files: Map<string, Source> = new Map();
  /** Those that have been imported, by path. */
  readonly modules: Map<string, Source> = new Map();
  /** The prompt's. A host's call, a file that is run and a delivery each have their own. */
  connections: Connections = new Connections().hold();
  ended = false;
  /** Absent until there has been a use for them. */
  webhooks?: Webhooks;
  recorder?: Recorder;
  /** The server that `:attach` has pointed some commands at. */
  attached?: Remote;

  constructor(options: RuntimeOptions) {
    this.runtime = new Runtime(options);
    this.bridge = this.runtime.bridge;
    this.results = new Results(this.bridge);
    this.runtime.subscribers.add(this.monitor.observe);
  }

  get definitions(): Definitions {
    return this.runtime.definitions;
  }

  get declared(): Declared {
    return { definitions: this.definitions, metadata: this.metadata };
  }

  get spawned(): SpawnedAgent[] {
    return Array.from(this.runtime.spawned.toMap().values(), ({ agent }) => agent);
  }

  /** The behaviors that are running in the background, as one agent or as any. */
  executions(agent?: AgentHandle): Run[] {
    return [...this.runtime.live].filter(({ kind, subject }) => kind === "execution" && (!agent || subject === agent));
  }

  async openWebhooks(): Promise<Webhooks> {
    const { Webhooks } = await import("../runtime/webhooks/webhooks.ts");
    return this.webhooks ??= new Webhooks(this.runtime);
  }

  /** Sets a top-level variable, with no input. */
  define(key: string, value: Value): void {
    const { definitions } = this;
    this.runtime.definitions = {
      ...definitions,
      variables: definitions.variables.with(new Map([[key, new Cell(value)]])),
    };
  }

  forgetAgent({ name }: AgentHandle): void {
    const { definitions } = this;
    this.runtime.definitions = { ...definitions, agents: definitions.agents.with(new Map([[name, undefined]])) };
  }

  /** Runs that are under way keep them until they end. */
  async releaseConnections(): Promise<void> {
    const { connections } = this;
    this.connections = new Connections().hold();
    await connections.release();
  }

  /** Messages and deliveries go on. */
  *end(cx: RunContext): Task<void> {
    this.ended = true;
    if (this.webhooks) yield* wait(this.webhooks.close());
    yield* stopAll(cx, this.executions(), SESSION_ENDED);
  }

  /** Puts other definitions in the place of all that the session has. An input under way could put the old back. */
  *replace(cx: RunContext, declared: Declared, reason: string, spawned: readonly SpawnedAgent[] = []): Task<void> {
    const { runtime } = this;
    if (this.webhooks) yield* wait(this.webhooks.close());
    const affected = runtime.live.values().filter(({ kind }) => kind === "execution" || kind === "input");
    yield* stopAll(cx, affected, cancelledBecause(reason));
    this.bridge.ephemeral.clear();
    this.bridge.threads.clear();
    this.results.clear();
    this.loaded.clear();
    this.files.clear();
    this.modules.clear();
    for (const path of importedTexts(declared.definitions)) this.bridge.project.imported.add(path);
    // The input that asks for this holds them too, and so waits for them to close.
    this.releaseConnections();
    [runtime.definitions, this.metadata] = [declared.definitions, declared.metadata];
    const unclaimed = spawned.filter(({ name }) => !declared.definitions.agents.get(name));
    runtime.spawned = new Table(new Map(unclaimed.map((agent) => [agent.name, { agent }])));
    [cx.linker, cx.spawned.visible] = [runtime.linker(runtime.definitions, cx.linker.cooperative), runtime.spawned];
  }
}
