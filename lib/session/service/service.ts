/** What a server does, whichever way it is reached: it queues runs in the store, and executes those that are due. */

import { Failure, messageOf } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import type { Settling } from "../../bridge/handlers/durable/durable.ts";
import { sha256 } from "../../bridge/journal/canonical.ts";
import { requireAuditKey } from "../../bridge/journal/in_database.ts";
import { StoreOnDemand } from "../../bridge/store/opening.ts";
import type { Approval, Fingerprint, Repeat, RunSummary, Store, StoredRun, Verdict } from "../../bridge/store/store.ts";
import { Bodies } from "../../bridge/webhooks/bodies.ts";
import { openDeliveries } from "../../bridge/webhooks/seen.ts";
import type { Project } from "../../project/project.ts";
import type { RuntimeOptions } from "../../runtime/runtime.ts";
import { Telemetry } from "../../runtime/telemetry/telemetry.ts";
import { logLine, runName } from "../../runtime/webhooks/log.ts";
import type { Program } from "../../syntax/parse.ts";
import type { Totals } from "../stored/totals.ts";
import type { CallWork, DeliveryWork } from "../stored/work.ts";
import { Worker } from "../stored/worker.ts";
import { Changes } from "./changes.ts";
import { Deployment } from "./deployment.ts";
import { keepTimetable } from "./timetable.ts";
import { type Caller, callerWith } from "./tokens.ts";

/** What it does besides executing the runs that it is asked for. */
interface ServiceRoles {
  /** It executes whatever is due, whoever queued it. */
  readonly works?: boolean;
  readonly firesSchedules?: boolean;
  /** It goes on with those of its own that have slept, or were put off, when they fall due. */
  readonly followsUp?: boolean;
}

export class Service {
  readonly changes: Changes = new Changes();
  readonly bodies: Bodies;
  /** Why the files as they are now are not served. */
  problem?: string;
  readonly #worker: Worker;
  /** Those that were replaced, until their runs have ended. */
  readonly #retiring = new Set<Deployment>();
  readonly #closing = new AbortController();
  #roles: ServiceRoles = {};
  #timetable?: AsyncDisposable;

  private constructor(
    readonly options: Required<Pick<RuntimeOptions, "store" | "telemetry">> & RuntimeOptions,
    readonly store: Store,
    public deployment: Deployment,
  ) {
    this.bodies = new Bodies(options.project);
    this.#worker = new Worker(deployment.resumer, store.runs, this.bodies);
    this.#worker.onChange = this.changes.tell;
  }

  /** It executes nothing until it is started. */
  static async open(given: RuntimeOptions, programs: readonly Program[], signal?: AbortSignal): Promise<Service> {
    const { project, writeLine } = given;
    const options = { ...given, store: new StoreOnDemand(project), telemetry: new Telemetry(project, writeLine) };
    const deployment = await Deployment.load(options, programs, signal);
    // The list of deliveries that an earlier release kept is taken in now, and not while a sender waits.
    await openDeliveries(deployment.workspace.bridge);
    if (options.store.isShared) await requireAuditKey(deployment.workspace.bridge);
    return new Service(options, await options.store.open(), deployment);
  }

  get project(): Project {
    return this.options.project;
  }

  get totals(): Totals {
    return this.#worker.totals;
  }

  async start(roles: ServiceRoles): Promise<void> {
    this.#roles = roles;
    await this.#enrol(this.deployment);
    this.#keepTime();
    if (roles.works && this.project.config.runs.store) this.#worker.start();
  }

  /** Serves other files from now on, or rejects and changes nothing. `accept` may refuse them too. */
  async redeploy(programs: readonly Program[], accept?: (deployment: Deployment) => void): Promise<void> {
    const [old, deployment] = [this.deployment, await Deployment.load(this.options, programs)];
    accept?.(deployment);
    await this.#enrol(deployment);
    await this.#timetable?.[Symbol.asyncDispose]();
    this.deployment = deployment;
    this.problem = undefined;
    this.#worker.moveTo(deployment.resumer);
    this.#keepTime();
    this.#retiring.add(old);
    old.close().then(() => this.#retiring.delete(old));
  }

  async #enrol({ schedules }: Deployment): Promise<void> {
    for (const { name, timing } of this.#roles.firesSchedules ? schedules.keys() : []) {
      requireStoredRuns(this.project, `Cannot serve the schedule ${cite(name)}`);
      await this.store.schedules.enrol(name, timing);
    }
  }

  #keepTime(): void {
    if (!this.#roles.firesSchedules) return;
    const [{ deployment, store: { schedules, now }, log }, stop] = [this, new AbortController()];
    const kept = keepTimetable({ deployment, schedules, now, log, onFired: () => this.#worker.nudge() }, stop.signal);
    this.#timetable = { [Symbol.asyncDispose]: () => (stop.abort(), kept) };
  }

  readonly log = (subject: string, text: string): void =>
    this.deployment.workspace.runtime.print(logLine(subject, text));

  readonly mask = (text: string): string => this.deployment.workspace.bridge.mask(text);

  callerWith(token: string): Promise<Caller | undefined> {
    return callerWith(token, this.store.tokens, this.deployment.workspace.bridge.current(readEnvironment));
  }

  /** Resolves once the run is on the disk. With a fingerprint that has come before, it queues nothing. */
  async queue(
    deployment: Deployment,
    work: CallWork | DeliveryWork,
    fingerprint?: Fingerprint,
  ): Promise<{ run: string } | Repeat> {
    requireStoredRuns(this.project, `Cannot serve a call of ${cite(work.agent)}`);
    const run = deployment.newRun(work);
    const repeat =
      await (fingerprint ? this.store.deliveries.accept(fingerprint, run) : this.store.runs.add(run, "queued"));
    if (repeat) return repeat;
    await this.#goOn(run.id);
    return { run: run.id };
  }

  /** A caller's key stands for one input to one agent. */
  static fingerprintOf({ caller, agent, input }: CallWork, key: string): Fingerprint {
    return { key: sha256(JSON.stringify(["call", caller, key])), label: sha256(JSON.stringify([agent, input])) };
  }

  /** Begins to execute it here. False if another process is doing so, or it has ended for good. */
  async resume(id: string, settling?: Settling): Promise<boolean> {
    const stored = await this.store.runs.get(id);
    if (!stored || !await this.store.runs.take(id)) return false;
    this.#worker.execute(stored, settling).then(() => this.#roles.followsUp ? this.#followUp(id) : undefined)
      .catch((thrown) => this.log(runName(id), messageOf(thrown)));
    return true;
  }

  async #followUp(id: string): Promise<void> {
    const { signal } = this.#closing;
    for await (const _ of this.changes.of(id, signal)) {
      const { status, due = Infinity } = await this.store.runs.summary(id) ?? {};
      if (signal.aborted || (status !== "waiting" && status !== "queued")) return;
      if (due <= this.store.now() && await this.resume(id)) return;
    }
  }

  /** False if it can no longer be decided. */
  async decide({ id, run, tool }: Approval, { reason, ...verdict }: Verdict): Promise<boolean> {
    if (!await this.store.approvals.decide(id, { ...verdict, reason: reason && this.mask(reason) })) return false;
    this.log(runName(run), `${tool} ${verdict.approved ? "approved" : "denied"} by ${verdict.by}`);
    await this.#goOn(run);
    return true;
  }

  async #goOn(id: string): Promise<void> {
    if (this.#roles.works) this.#worker.nudge();
    else await this.resume(id);
  }

  async cancel(id: string): Promise<boolean> {
    return await this.store.runs.cancel(id).finally(() => this.changes.tell(id));
  }

  /** The run once `isOver` holds of it, or as it is at the signal. */
  async awaitRun(
    id: string,
    isOver: (run: RunSummary) => boolean,
    signal: AbortSignal,
  ): Promise<StoredRun | undefined> {
    for await (const _ of this.changes.of(id, signal)) {
      const run = await this.store.runs.summary(id);
      if (!run || isOver(run)) break;
    }
    return this.store.runs.get(id);
  }

  /** The runs that are queued stay so. */
  stopTaking(): void {
    this.#worker.stopTaking();
  }

  /** The runs under way finish. The signal puts them back in the queue. */
  async close(signal?: AbortSignal): Promise<void> {
    this.#closing.abort();
    await this.#timetable?.[Symbol.asyncDispose]();
    await Promise.all([this.#worker, this.deployment, ...this.#retiring].map((each) => each.close(signal)));
    await Promise.all([this.options.store.close(), this.options.telemetry.close()]);
  }
}

/** `refusal` says what cannot be done otherwise. */
export function requireStoredRuns({ config }: Project, refusal: string): void {
  if (config.runs.store) return;
  throw new Failure("config", `${refusal}: runs are not stored`, "Remove store = false under [runs]");
}
