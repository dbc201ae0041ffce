import { Failure } from "../../base/diagnostic.ts";
import { toRecord } from "../../base/record.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { processMachine } from "../../bridge/machine.ts";
import type { RunEvent } from "../../eval/events.ts";
import { fromPlain, toPlain } from "../../eval/plain.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { typeName } from "../../eval/values.ts";
import { openProject } from "../../project/project.ts";
import type { Presenter } from "../../session/jobs.ts";
import { showOutput } from "../../session/result.ts";
import { Session as Core } from "../../session/session.ts";
import { SymbiError } from "./error.ts";

/**
 * A function that scripts may call. It gets copies of their values, with any named arguments as one object after the
 * others, and may return a promise. What it throws, a script can catch. It must not wait for `evaluate` of its own session.
 */
export type HostFunction = (...args: never[]) => unknown;

/** Options for {@linkcode Session.open}. */
export interface SessionOptions {
  /** The project root. The default is the working directory. */
  readonly root?: string;
  /** A configuration file, taken from the root. The default is `symbiont.toml` or `symbiont.jsonc`, if there is one. */
  readonly config?: string;
  /** Functions for scripts, under names such as `lookup` or `crm.lookup`. They hide builtins of the same name. */
  readonly functions?: Readonly<Record<string, HostFunction>>;
  /** Registers agents whose safeguards cannot be enforced, with a warning that lists them. */
  readonly allowUnenforced?: boolean;
  /** Takes what scripts print and log, warnings, and the outcomes of background runs. The default writes to stderr. */
  readonly onOutput?: (text: string) => void;
}

/** Options for {@linkcode Session.evaluate} and {@linkcode Session.call}. */
export interface EvaluateOptions {
  /** Cancels the input. With a signal, a script lets the event loop run as it computes, and its calls cost more. */
  readonly signal?: AbortSignal;
}

/** What an input comes to. */
export interface Evaluation {
  /**
   * A copy in plain JavaScript. An integer beyond 2^53 is a `bigint`, a map an object and a datetime a `Date`. A
   * duration, size, function or agent is its text, and so is a command's report.
   */
  readonly value: unknown;
  /** The name that `type_of` gives. */
  readonly type: string;
  /** What the prompt would show, in full and without colour. */
  readonly output: string;
}

/** An input that is under way, or has ended. {@linkcode Session.start} gives it. */
export interface Run {
  /** A UUID. Events and journals name the run by it. */
  readonly id: string;
  /** How it stands now. Later releases may add more. */
  readonly status: "running" | "completed" | "failed" | "cancelled";
  /**
   * What happens in it and in the agents that it calls, in order, until it ends. A reader that begins late gets the
   * last 1,000 events first.
   */
  readonly events: AsyncIterable<RunEvent>;
  /** Rejects with a {@linkcode SymbiError} if it fails or is cancelled. It need not be awaited. */
  readonly result: Promise<Evaluation>;
  /** Stops it, with the agents that it has called and their tools. It does nothing to a run that has ended. */
  cancel(): void;
}

const asEvaluation: Presenter<Evaluation> = (result, cx) => ({
  output: showOutput(result, cx),
  type: typeName(result.value),
  value: toPlain(result.value),
});

/**
 * A REPL without a terminal. Definitions and variables last from one input to the next.
 *
 * @example Lend a function to an agent
 * ```ts
 * import assert from "node:assert/strict";
 *
 * await using session = await Session.open({ functions: { price: (item: string) => item.length * 10 } });
 * await session.evaluate("agent Clerk {}\nbehavior Quote { steps { return {total: price(args) + 5} } }");
 * await session.evaluate(":agent start Clerk");
 * const { value } = await session.evaluate(":agent execute Clerk Quote pear");
 * assert.deepEqual(value, { total: 45 });
 * ```
 */
export class Session implements AsyncDisposable {
  readonly #core: Core;

  private constructor(core: Core) {
    this.#core = core;
  }

  /** Starts a session. Rejects with a {@linkcode SymbiError} if the root or the configuration cannot be used. */
  static async open(options: SessionOptions = {}): Promise<Session> {
    const { root = ".", config, functions = {}, onOutput = (text) => console.error("%s", text) } = options;
    try {
      const project = await openProject(root, config, { allowUnenforced: options.allowUnenforced });
      for (const warning of project.warnings) onOutput(renderDiagnostic(warning));
      return new Session(
        new Core({ project, machine: processMachine(), writeLine: onOutput, hostFunctions: functions }),
      );
    } catch (thrown) {
      return rethrow(thrown);
    }
  }

  /**
   * Runs some code or a `:command`, after any inputs given earlier. Rejects with a {@linkcode SymbiError} if it fails,
   * and then none of its declarations has taken effect.
   */
  evaluate(input: string, { signal }: EvaluateOptions = {}): Promise<Evaluation> {
    return this.#core.evaluate(text(input), asEvaluation, { signal, cooperative: signal && true }).catch(rethrow);
  }

  /**
   * Starts some code or a `:command` at once, beside whatever else is running.
   *
   * @example Cancel one run of two
   * ```ts
   * import assert from "node:assert/strict";
   *
   * await using session = await Session.open();
   * const [slow, quick] = [session.start("sleep(1h)"), session.start("1 + 1")];
   * assert.equal((await quick.result).value, 2);
   * slow.cancel();
   * await assert.rejects(slow.result, /Cancelled/);
   * assert.deepEqual([quick.status, slow.status], ["completed", "cancelled"]);
   * ```
   */
  start(input: string): Run {
    const run = this.#core.start(text(input), asEvaluation, { cooperative: true });
    const result = run.result.catch(rethrow);
    result.catch(() => {});
    return {
      id: run.id,
      get status(): Run["status"] {
        return run.status;
      },
      events: { [Symbol.asyncIterator]: () => run.events[Symbol.asyncIterator]() },
      result,
      cancel: () => run.cancel(),
    };
  }

  /**
   * Calls an agent or a function at once, beside whatever else is running. Its arguments, by name, and its result are
   * plain JavaScript values, so nothing has to be written as source text.
   *
   * @example Pass text that has quotes in it
   * ```ts
   * import assert from "node:assert/strict";
   *
   * await using session = await Session.open();
   * await session.evaluate("agent shout(text: string) { with { return upper(text) } }");
   * assert.equal(await session.call("shout", { text: 'say "hi"' }), 'SAY "HI"');
   * ```
   */
  async call(
    name: string,
    args?: Readonly<Record<string, unknown>>,
    { signal }: EvaluateOptions = {},
  ): Promise<unknown> {
    try {
      // An argument that is undefined was not given, and gets its default.
      const given = Object.entries(args ?? {}).filter(([, value]) => value !== undefined);
      const input = given.length > 0 ? fromPlain(new Map(given)) : undefined;
      const options = { signal, cooperative: signal && true };
      return await this.#core.start({ name: text(name), input, byName: true }, ({ value }) => toPlain(value), options)
        .result;
    } catch (thrown) {
      return rethrow(thrown);
    }
  }

  /** Waits for the inputs, runs and calls already given, cancels what runs in the background, and refuses further inputs. */
  close(): Promise<void> {
    return this.#core.close();
  }

  /** The same as {@linkcode Session.close}, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** A caller in JavaScript has no types to stop it. */
function text(given: string): string {
  if (typeof given === "string") return given;
  return rethrow(new Failure("argument", `An input or a name must be a string, not ${typeof given}`));
}

function rethrow(thrown: unknown): never {
  throw thrown instanceof SymbiError ? thrown : new SymbiError(toRecord(asFailure(thrown)));
}
