import type { WebhookSettings } from "../analysis/blocks.ts";
import { Failure } from "../base/diagnostic.ts";
import { exceedsSourceLimit } from "../base/limits.ts";
import { Source } from "../base/source.ts";
import { cancellation, type RunContext } from "../eval/context.ts";
import type { AgentDefinition } from "../eval/definitions.ts";
import { asFailure } from "../eval/failures.ts";
import { type Inputs, runAgent } from "../runtime/agents.ts";
import { parse, SOURCE_TOO_LARGE } from "../syntax/parse.ts";
import { runInput } from "./commands/dispatch.ts";
import { complete, type Completions } from "./complete.ts";
import { declarationsOf } from "./declare.ts";
import { Engine, type RuntimeOptions } from "./engine.ts";
import { recorded } from "./recorded.ts";
import type { Result, RunOptions } from "./result.ts";

/** Gives a result the form that a front end needs. A value can be huge, so this too runs under the limits. */
export type Presenter<T> = (result: Result, cx: RunContext) => T;

/** How long background runs may go on once the input has ended. */
const GRACE_MS = 2000;

/** What the terminal, JSON-RPC and the library all talk to. Inputs run one at a time, in the order given. */
export class Session {
  readonly #engine: Engine;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(runtimeOptions: RuntimeOptions) {
    this.#engine = new Engine(runtimeOptions);
  }

  get ended(): boolean {
    return this.#engine.ended;
  }

  /** Throws if the webhook could not take deliveries. */
  async listen(hook: WebhookSettings): Promise<void> {
    (await this.#engine.openWebhooks()).add(hook);
  }

  /** Runs a command or some code; a `Source` is always code. Rejects with nothing but a `Failure`. */
  evaluate<T>(input: string | Source, present: Presenter<T>, options: RunOptions = {}): Promise<T> {
    return this.#inTurn(() => this.#run(input, options), present, options);
  }

  /** Takes a source's declarations, and leaves its other statements out. */
  declare(source: Source, options: RunOptions): Promise<void> {
    return this.#inTurn(() => this.#engine.run(declarationsOf(parse(source)), options), () => {}, options);
  }

  /** Runs an agent as the operator's call of it would. */
  callAgent<T>(
    name: string,
    inputs: (agent: AgentDefinition) => Inputs,
    present: Presenter<T>,
    options: RunOptions,
  ): Promise<T> {
    return this.#inTurn(
      async () => {
        const [cx, agent] = [this.#engine.invocation(options), this.#engine.findAgent(name)];
        return { kind: "value", value: await cx.run(runAgent(this.#engine, cx, agent, inputs(agent))) };
      },
      present,
      options,
    );
  }

  #inTurn<T>(run: () => Promise<Result>, present: Presenter<T>, options: RunOptions): Promise<T> {
    const { bridge } = this.#engine;
    const outcome = this.#queue.then(async () => {
      try {
        const { kind, value } = await run();
        const cx = this.#engine.invocation(options);
        return present({ kind, value: bridge.maskValue(value, cx) }, cx);
      } catch (thrown) {
        throw bridge.maskFailure(asFailure(thrown));
      }
    });
    this.#queue = outcome.then(() => {}, () => {});
    return outcome;
  }

  #run(input: string | Source, options: RunOptions): Promise<Result> {
    if (this.ended) throw new Failure("command", "The session has ended");
    if (options.signal?.aborted) throw cancellation(options.signal);
    this.#engine.bridge.beginInput();
    if (input instanceof Source) return this.#engine.run(parse(input), options);
    if (exceedsSourceLimit(input)) throw Failure.from(SOURCE_TOO_LARGE);
    return this.#engine.recorder?.isOpen
      ? recorded(this.#engine, input, options)
      : runInput(this.#engine, input, options);
  }

  /** What could stand at the end of a text. */
  complete(text: string): Completions {
    return complete(this.#engine, text);
  }

  /** Gives background runs a moment to end by themselves, as when a script's last line has just started one. */
  async linger(): Promise<void> {
    const { promise: expired, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, GRACE_MS);
    await Promise.race([this.#engine.lifecycle.idle(), expired]);
    clearTimeout(timer);
  }

  /**
   * Waits for the inputs already given, cancels background runs, and waits for the messages that are on their way. The
   * signal gives those up.
   */
  async close({ signal, user }: RunOptions = {}): Promise<void> {
    const { background } = this.#engine.bridge;
    signal?.addEventListener("abort", () => background.abandon());
    await (this.#queue = this.#queue.then(() => this.#engine.end()));
    using _shown = user?.waiting("messages and deliveries (Ctrl-C gives them up)");
    await background.drain();
    this.#engine.recorder?.close();
  }
}
