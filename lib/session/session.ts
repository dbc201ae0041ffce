import type { Diagnostic } from "../base/diagnostic.ts";
import { Interrupted } from "../eval/tasks/cancellation.ts";
import type { Run } from "../runtime/run.ts";
import type { RuntimeOptions } from "../runtime/runtime.ts";
import type { RunOptions } from "../runtime/spec.ts";
import { Telemetry } from "../runtime/telemetry/telemetry.ts";
import { complete, type Completions, summarize, type Summary } from "./complete.ts";
import { type Input, startInput } from "./inputs.ts";
import type { Presenter } from "./jobs.ts";
import type { Shell } from "./shell/shell.ts";
import type { ExecutionOptions } from "./stored/execution.ts";
import type { Ending } from "./stored/held_run.ts";
import type { Files, FileWork } from "./stored/work.ts";
import { SESSION_ENDED, Workspace } from "./workspace.ts";

/** What takes the inputs of a prompt: a session, or a shell. */
export interface Evaluator {
  readonly ended: boolean;
  evaluate<T>(input: string, present: Presenter<T>, options?: RunOptions): Promise<T>;
}

/** What the terminal, JSON-RPC and the library all talk to. Every failure that it gives is a `Failure`. */
export class Session {
  readonly #workspace: Workspace;
  /** Settles when the inputs that were given in order have ended. */
  #queue?: Promise<unknown>;
  #hasLostWork = false;
  readonly #ownTelemetry?: Telemetry;

  constructor(options: RuntimeOptions) {
    const { telemetry = new Telemetry(options.project, options.writeLine) } = options;
    this.#ownTelemetry = options.telemetry ? undefined : telemetry;
    this.#workspace = new Workspace({ ...options, telemetry });
    const { runtime, recent } = this.#workspace;
    runtime.subscribers.add(recent.add);
    runtime.onEnd.add((run) => this.#hasLostWork ||= isLostWork(run));
  }

  get ended(): boolean {
    return this.#workspace.ended;
  }

  /** Whether a message or a background run has failed, or was cut short by the session's end. */
  get hasLostWork(): boolean {
    return this.#hasLostWork;
  }

  /** Begins at once, beside any other. */
  start<T>(input: Input, present: Presenter<T>, options: RunOptions = {}): Run<T> {
    return startInput(this.#workspace, input, present, options);
  }

  /** Begins when those given earlier have ended. */
  evaluate<T>(input: Input, present: Presenter<T>, options: RunOptions = {}): Promise<T> {
    return this.#inTurn(() => this.start(input, present, options));
  }

  /** The same session, taking its inputs as `symbi shell` does. */
  async asShell(): Promise<Shell> {
    return new (await import("./shell/shell.ts")).Shell(this.#workspace, this.evaluate.bind(this));
  }

  /** Runs a script, or one of its agents, as a stored run. */
  async runFiles(files: Files, work: FileWork, options: ExecutionOptions): Promise<Ending> {
    return (await import("./stored/first_run.ts")).runFiles(this.#workspace, files, work, options);
  }

  async resume(id: string, options: ExecutionOptions): Promise<Ending> {
    return (await import("./stored/by_hand.ts")).resume(this.#workspace, id, options);
  }

  #inTurn<T>(start: () => Run<T>): Promise<T> {
    const result = this.#queue ? this.#queue.then(() => start().result) : start().result;
    const leave = () => void (this.#queue === turn && (this.#queue = undefined));
    const turn: Promise<unknown> = this.#queue = result.then(leave, leave);
    return result;
  }

  /** For what a front end keeps, such as its history. */
  mask(text: string): string {
    return this.#workspace.bridge.mask(text);
  }

  /** What could stand at the end of a text. */
  complete(text: string): Completions {
    return complete(this.#workspace, text);
  }

  /** Of the name or command that a text ends in. */
  summarize(text: string): Summary | undefined {
    const summary = summarize(this.#workspace, text);
    return summary && { outline: this.mask(summary.outline), doc: summary.doc && this.mask(summary.doc) };
  }

  /** What the checker finds in some code, given what the session has. Nothing runs. */
  async review(code: string): Promise<Diagnostic[]> {
    return (await import("./review.ts")).review(this.#workspace, code);
  }

  /** For when no more input will come: waits for the behaviors in the background, unless their agents are paused. */
  async finishBackground(): Promise<void> {
    const waited = this.#workspace.executions().filter(({ isHeld }) => !isHeld);
    await Promise.allSettled(waited.map(({ result }) => result));
  }

  /**
   * Waits for the inputs already given, cancels background runs, and waits for the messages and deliveries that are on
   * their way. The signal gives those up.
   */
  async close({ signal, user }: RunOptions = {}): Promise<void> {
    const workspace = this.#workspace;
    const { runtime } = workspace;
    const giveUp = (runs: Iterable<Run>) => [...runs].forEach((run) => run.interrupt(SESSION_ENDED));
    signal?.addEventListener("abort", () => giveUp(runtime.live));
    await this.#queue;
    // Nobody is left to resume an agent.
    giveUp(runtime.live.values().filter(({ isHeld }) => isHeld));
    await Promise.allSettled(runtime.live.values().filter(({ kind }) => kind === "input").map(({ result }) => result));
    workspace.ended = true;
    await workspace.webhooks?.close();
    giveUp(signal?.aborted ? runtime.live : workspace.executions());
    using _shown = user?.waiting("messages and deliveries (Ctrl-C gives them up)");
    await runtime.idle();
    await workspace.releaseConnections();
    workspace.recorder?.close();
    if (!runtime.options.store) await workspace.bridge.store.close();
    await this.#ownTelemetry?.close();
  }
}

function isLostWork({ kind, status, settlement }: Run): boolean {
  const failure = settlement?.failure;
  const wasCutShort = failure instanceof Interrupted && failure.reason === SESSION_ENDED;
  return (kind === "execution" || kind === "message") && (status === "failed" || wasCutShort);
}
