/**
 * One run's journal: signed lines, each naming the hash of the one before.
 *
 * Lines are written at once, so that a cancelled run, which can no longer wait, still gets its last ones. Only syncing
 * is waited for, which lets the journals of parallel calls reach the disk together.
 */

import type { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import { systemReason } from "../../project/reading.ts";
import { ifDiskFull } from "../disk_fault.ts";
import { canonicalJson, sha256 } from "./canonical.ts";
import {
  duration,
  type Entry,
  type Event,
  type Events,
  FIRST_HASH,
  JOURNAL_VERSION,
  MAX_JOURNAL_BYTES,
  MAX_LINE_BYTES,
} from "./events.ts";
import { Journal } from "./journal.ts";
import type { Signer } from "./keys.ts";
import { signedLine } from "./lines.ts";

/** Times, ids and hashes hold nothing of the user's. A short secret could only damage them. */
const OUR_FIELD = /^(?:timestamp|recipient|(?:agent|run|dispatch)_id|run_key|(?:\w+_)?(?:run|hash|fingerprint))$/;

/** Where journals are written, with the key that they are signed with. */
export interface Archive extends Signer {
  pathOf(name: string): string;
  /** Begins a journal with its first line, and adds it to the chain. */
  create(name: string, first: Buffer): Pages;
}

/** The lines of one journal. */
export interface Pages extends Disposable {
  write(line: Buffer): void;
  /** Resolves once not even a power cut could lose them. */
  sync(): Promise<void>;
}

export class SignedJournal extends Journal {
  readonly #openedAt = performance.now();
  readonly #pages: Pages;
  #sequence = 0;
  #previousHash = FIRST_HASH;
  #length = 0;
  #broken?: Failure;

  constructor(readonly archive: Archive, started: Events["Started"], readonly mask: (text: string) => string) {
    const [agentId, run_id] = [started.agent_id, crypto.randomUUID()];
    const name = `${agentId}.${run_id}.jsonl`;
    super(agentId, { run_id, path: archive.pathOf(name), public_key: archive.publicKey });
    const first = this.#signed({ Started: started });
    this.#pages = archive.create(name, first);
    this.#count(first);
  }

  override record(event: Event): void {
    if (this.#broken) throw this.#broken;
    const line = this.#signed(event);
    try {
      this.#pages.write(line);
    } catch (thrown) {
      throw this.#broken = unwritable(thrown);
    }
    this.#count(line);
  }

  #signed(event: Event): Buffer {
    const { agentId: agent_id, iteration, reference: { run_id } } = this;
    const entry: Entry = { sequence: this.#sequence, timestamp: new Date().toISOString(), agent_id, iteration, event };
    const payload = canonicalJson(
      { entry, previous_hash: this.#previousHash, run_id, version: JOURNAL_VERSION },
      (text, key) => OUR_FIELD.test(key) ? text : this.mask(text),
    );
    const line = signedLine(payload, this.archive.key);
    // Room is kept for the last line.
    const room = Math.min(
      MAX_LINE_BYTES,
      MAX_JOURNAL_BYTES - this.#length - ("Terminated" in event ? 0 : MAX_LINE_BYTES),
    );
    if (line.length > room) throw unwritable(new Error("The record is too large"));
    return line;
  }

  #count(line: Buffer): void {
    this.#sequence++;
    this.#length += line.length;
    this.#previousHash = sha256(line);
  }

  /** Resolves once all that has been recorded is on the disk. */
  override flush(): Promise<void> {
    return this.#pages.sync().catch((thrown) => {
      // A database keeps its lines until it can be reached. What a file has after a failure, nobody can say.
      throw thrown instanceof Failure ? thrown : this.#broken = unwritable(thrown);
    });
  }

  override async end(): Promise<void> {
    using _closing = this.#pages;
    const { reason, iterations, usage: total_usage } = this;
    this.record({
      Terminated: { reason, iterations, total_usage, duration: duration(performance.now() - this.#openedAt) },
    });
    await this.flush();
  }
}

function unwritable(thrown: unknown): Failure {
  const message = `Cannot write to the journal: ${systemReason(thrown)}`;
  return ifDiskFull(thrown, message) ?? new Failure("audit", message);
}
