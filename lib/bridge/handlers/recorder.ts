/** Does each step for real, and writes its outcome to a recording at the moment that it is let in. */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import { MAX_DATA_BYTES } from "../../base/limits.ts";
import { cite, showMegabytes } from "../../base/text.ts";
import type { AsyncStep, Step, StepSite } from "../../eval/handler.ts";
import { type Cancellation, Interrupted } from "../../eval/tasks/cancellation.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import { type Settlement, unwrap } from "../../eval/tasks/fiber.ts";
import type { Scheduler } from "../../eval/tasks/scheduler.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { entryAt, onFile, systemReason } from "../../project/reading.ts";
import { readBoundary } from "../boundary.ts";
import type { Bridge } from "../bridge.ts";
import { createPrivately, writeAll } from "../writing.ts";
import { LiveHandler } from "./live.ts";
import { attempted, plainOutcome } from "./outcomes.ts";
import {
  type Arrival,
  type CommandLine,
  type EffectLine,
  type Header,
  type Line,
  lineFor,
  type RecordedOutcome,
} from "./recording.ts";
import { strandOf, Timeouts } from "./strands.ts";
import { headerText, lineText } from "./write_recording.ts";

interface RecorderOptions {
  readonly bridge: Bridge;
  readonly scheduler: Scheduler;
  readonly warn: (text: string) => void;
}

export class Recorder extends LiveHandler {
  inputs = 0;
  #file?: Deno.FsFile;
  #bytes = 0;
  #work = 0;
  readonly #timeouts = new Timeouts();
  readonly #standing = new Map<string, string>();
  readonly #underWay = new Set<EffectLine>();

  constructor(readonly name: string, header: Header, readonly options: RecorderOptions) {
    super();
    const text = headerText(header);
    const path = options.bridge.current(readBoundary).admit(name, "write");
    onFile("record to", name, () => {
      if (entryAt(path)) throw new Failure("file", `Cannot record to ${cite(name)}: it exists`, "Choose another name");
      this.#file = createPrivately(path, this.#counted(text));
    });
  }

  get isOpen(): boolean {
    return this.#file !== undefined;
  }

  /** To be called as the input is let in. */
  command(line: Omit<CommandLine, keyof Arrival>): void {
    this.write({ ...line, ...this.#arrival() });
  }

  close(): void {
    for (const line of this.#underWay) this.write({ ...line, unfinished: true });
    this.write({ end: true, work: this.#work, busy: this.options.scheduler.hasReadyTasks || undefined });
    this.#stop();
  }

  override progress(): void {
    this.#work++;
  }

  override sync<T>(site: StepSite, step: Step<T>, live: () => T): T {
    if (step.unrecorded || !this.isOpen) return live();
    return noting(live, (outcome) => this.write({ ...lineFor(site, step), ...outcome }));
  }

  override standing<T>({ effect, unrecorded }: Step, live: () => T): T {
    if (unrecorded) return live();
    return noting(live, (outcome) => {
      if (this.#standing.get(effect) === JSON.stringify(outcome)) return;
      this.#standing.set(effect, JSON.stringify(outcome));
      this.write({ effect, task: "", ...outcome });
    });
  }

  override *async<T>(site: StepSite, step: AsyncStep<T>): Task<T> {
    if (step.unrecorded || !this.isOpen) return yield* super.async(site, step);
    const line = lineFor(site, step);
    const note = (settlement: Settlement<T>, arrival?: Arrival) => {
      if (this.#underWay.delete(line)) {
        this.#attempt(() => ({ ...line, ...outcomeOf(settlement, step.codec), ...arrival }));
      }
    };
    this.#underWay.add(line);
    try {
      const value = yield* super.async(site, step, (settlement) => note(settlement, this.#arrival()));
      note({ value });
      return value;
    } catch (thrown) {
      note({ failure: asFailure(thrown) });
      throw thrown;
    }
  }

  override deadline(site: StepSite, milliseconds: number, expire: () => void): () => void {
    const request = this.#timeouts.next(strandOf(site.taskPath.text), milliseconds);
    const line = lineFor(site, { effect: "timeout", request: () => request });
    return super.deadline(site, milliseconds, () => {
      this.write({ ...line, value: null, ...this.#arrival() });
      expire();
    });
  }

  override interrupt(site: StepSite, reason: Cancellation): void {
    const line = { effect: "cancel", task: site.taskPath.text, value: reason };
    super.interrupt(site, reason, () => this.write({ ...line, ...this.#arrival() }));
  }

  write(line: Line): void {
    this.#attempt(() => line);
  }

  #arrival(): Arrival {
    return { work: this.#work, busy: this.options.scheduler.isBusy || undefined };
  }

  /** If the file cannot take a line, the recording ends there and the session goes on. */
  #attempt(makeLine: () => Line): void {
    if (!this.#file) return;
    try {
      writeAll(this.#file, this.#counted(lineText(makeLine(), this.options.bridge.secrets)));
    } catch (thrown) {
      this.#stop();
      this.options.warn(`Recording to ${cite(this.name)} has stopped: ${systemReason(thrown)}`);
    }
  }

  #stop(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #counted(json: string): Uint8Array {
    const bytes = Buffer.from(`${json}\n`);
    if ((this.#bytes += bytes.length) > MAX_DATA_BYTES) {
      throw new Error(`It would be larger than the limit of ${showMegabytes(MAX_DATA_BYTES)}`);
    }
    return bytes;
  }
}

function noting<T>(live: () => T, note: (outcome: RecordedOutcome) => void): T {
  const settlement = attempted(live);
  note(outcomeOf(settlement));
  return unwrap(settlement);
}

function outcomeOf<T>(settlement: Settlement<T>, codec?: Step<T>["codec"]): RecordedOutcome {
  return settlement.failure instanceof Interrupted ? { unfinished: true } : plainOutcome(settlement, codec);
}
