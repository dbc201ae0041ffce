/** The real world, with each of its answers written to a recording as it is given. */

import { Buffer } from "node:buffer";
import { dirname } from "node:path";
import { type Code, Failure } from "../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import { cite } from "../../base/text.ts";
import type { RunContext, Task } from "../../eval/context.ts";
import { asFailure } from "../../eval/failures.ts";
import { EffectHandler, LIVE, type Query } from "../../eval/handler.ts";
import { entryAt, onFile, systemReason } from "../../project/reading.ts";
import { readBoundary } from "../boundary.ts";
import type { Bridge } from "../bridge.ts";
import { readEnvironment } from "../environment.ts";
import { Overloaded } from "../models/request.ts";
import { writeAll } from "../writing.ts";
import {
  type EffectLine,
  FORMAT,
  type Header,
  type Line,
  lineFor,
  type Outcome,
  Timeouts,
  VERSION,
} from "./recording.ts";

/** Fields that hold nothing of the user's, and that masking a short secret would only damage. */
const OUR_WORDS: ReadonlySet<string> = new Set(["timestamp", "effect", "strand", "finish", "created"]);

export class Recorder extends EffectHandler {
  override readonly isRecorded = true;
  inputs = 0;
  #file?: Deno.FsFile;
  #bytes = 0;
  #turn: Promise<unknown> = Promise.resolve();
  readonly #timeouts = new Timeouts();
  readonly #standing = new Map<string, string>();
  readonly #underWay = new Set<EffectLine>();

  constructor(readonly bridge: Bridge, readonly name: string, header: Header) {
    super();
    const text = JSON.stringify({ format: FORMAT, version: VERSION, timestamp: new Date(), ...header });
    const path = bridge.current(readBoundary).admit(name, "write");
    onFile("record to", name, () => {
      if (entryAt(path)) throw new Failure("file", `Cannot record to ${cite(name)}: it exists`, "Choose another name");
      Deno.mkdirSync(dirname(path), { recursive: true });
      this.#file = Deno.openSync(path, { append: true, createNew: true, mode: 0o600 });
      try {
        this.#append(text);
      } catch (thrown) {
        this.#file.close();
        Deno.removeSync(path);
        throw thrown;
      }
    });
  }

  get isOpen(): boolean {
    return this.#file !== undefined;
  }

  /** Gives the input's strand. */
  begin(command: string): string {
    if (this.bridge.mask(command) !== command) {
      this.bridge.warn("This input holds the text of a secret, which is masked in the recording, so it may not replay");
    }
    this.#write({ command });
    return String(++this.inputs);
  }

  /** `failure` is the code of the error that it ended with. */
  end(output: string, failure?: Code): void {
    const [interrupted, timed_out] = ["cancelled", "timeout"].map((code) => failure === code || undefined);
    this.#write({ output, interrupted, timed_out });
  }

  close(): void {
    for (const line of this.#underWay) this.#write({ ...line, unfinished: true });
    this.#file?.close();
    this.#file = undefined;
  }

  override sync<T>(cx: RunContext, query: Query, live: () => T): T {
    return noting(live, (outcome) => this.#write({ ...lineFor(query, cx.strand), ...outcome }));
  }

  override standing<T>(query: Query, live: () => T): T {
    return noting(live, (outcome) => {
      if (this.#standing.get(query.effect) === JSON.stringify(outcome)) return;
      this.#standing.set(query.effect, JSON.stringify(outcome));
      this.#write({ ...lineFor(query, ""), ...outcome });
    });
  }

  override *async<T>(cx: RunContext, query: Query, live: (cx: RunContext) => Task<T>): Task<T> {
    if (!this.isOpen) return yield* live(cx);
    const line = lineFor(query, cx.strand);
    let outcome: Outcome = { unfinished: true };
    this.#underWay.add(line);
    try {
      // What an effect does on its way, such as timing a tool, will not happen in a replay.
      const value = yield* live(cx.in(LIVE));
      yield this.#ownTurn(cx);
      outcome = { value: value ?? null };
      return value;
    } catch (thrown) {
      if (asFailure(thrown).code === "cancelled") throw thrown;
      yield this.#ownTurn(cx);
      outcome = failed(thrown);
      throw thrown;
    } finally {
      this.#underWay.delete(line);
      this.#write({ ...line, ...outcome });
    }
  }

  override after(cx: RunContext, milliseconds: number, then: () => void): () => void {
    const { strand } = cx;
    const request = this.#timeouts.next(strand, milliseconds);
    return super.after(cx, milliseconds, () => {
      this.#write({ effect: "timeout", strand, request, value: null });
      then();
    });
  }

  override printed({ strand }: RunContext, printed: string): void {
    this.#write({ printed, strand });
  }

  override cancelled({ strand }: RunContext): void {
    this.#write({ effect: "cancel", strand, value: null });
  }

  /** Outcomes are handed over one in each turn of the event loop, as a replay does, so that both see one order. */
  #ownTurn({ machine }: RunContext): Promise<unknown> {
    return this.#turn = this.#turn.then(() => machine.nextTurn());
  }

  /** If the file cannot take a line, the recording ends there and the session goes on. */
  #write(line: Line): void {
    if (!this.#file) return;
    try {
      const { mask } = this.bridge.current(readEnvironment);
      const masked = (key: string, value: unknown) =>
        typeof value === "string" && !OUR_WORDS.has(key) ? mask(value) : value;
      this.#append(JSON.stringify({ timestamp: new Date(), ...line }, masked));
    } catch (thrown) {
      this.#underWay.clear();
      this.close();
      this.bridge.warn(`Recording to ${cite(this.name)} has stopped: ${systemReason(thrown)}`);
    }
  }

  #append(json: string): void {
    const bytes = Buffer.from(`${json}\n`);
    if ((this.#bytes += bytes.length) > MAX_DATA_BYTES) {
      throw new Error(`It would be larger than the limit of ${MAX_DATA_BYTES / 2 ** 20}MB`);
    }
    writeAll(this.#file!, bytes);
  }
}

function noting<T>(live: () => T, note: (outcome: Outcome) => void): T {
  try {
    const value = live();
    note({ value: value ?? null });
    return value;
  } catch (thrown) {
    note(failed(thrown));
    throw thrown;
  }
}

function failed(thrown: unknown): Outcome {
  const { code, message, hint } = asFailure(thrown);
  const overloaded = thrown instanceof Overloaded ? { retry_after: thrown.retryAfter } : undefined;
  return { error: { code, message, hint, overloaded } };
}
