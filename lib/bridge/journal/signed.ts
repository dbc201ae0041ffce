/**
 * One run's journal: signed lines, each naming the hash of the one before.
 *
 * Lines are written at once, so that a cancelled run, which can no longer wait, still gets its last ones. Only syncing
 * is waited for, which lets the journals of parallel calls reach the disk together.
 */

import type { Buffer } from "node:buffer";
import { basename, join } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { systemReason } from "../../project/reading.ts";
import { ifDiskFull } from "../disk_fault.ts";
import { withDraft, writeAll } from "../writing.ts";
import { canonicalJson, sha256 } from "./canonical.ts";
import { addToChain, CHAIN_FILE } from "./chain.ts";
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
import { requirePrivate, type Signer } from "./keys.ts";
import { signedLine } from "./lines.ts";

/** Times, ids and hashes hold nothing of the user's. A short secret could only damage them. */
const OUR_FIELD = /^(?:timestamp|recipient|(?:agent|run|dispatch)_id|run_key|(?:\w+_)?(?:run|hash|fingerprint))$/;

export class SignedJournal extends Journal {
  readonly #openedAt = performance.now();
  readonly #file: Deno.FsFile;
  #sequence = 0;
  #previousHash = FIRST_HASH;
  #length = 0;
  #listingSynced?: Promise<unknown>;
  #broken?: Failure;

  constructor(readonly signer: Signer, started: Events["Started"], readonly mask: (text: string) => string) {
    requirePrivate(signer.folder, "isDirectory", signer.user);
    const [agentId, run_id] = [started.agent_id, crypto.randomUUID()];
    const path = join(signer.folder, `${agentId}.${run_id}.jsonl`);
    super(agentId, { run_id, path, public_key: signer.publicKey });
    // The file gets its name only when it has its first line, so a kill leaves no empty journal.
    const first = this.#signed({ Started: started });
    withDraft(signer.folder, 0o600, (file, draft) => {
      writeAll(file, first);
      Deno.renameSync(draft, path);
    });
    addToChain(signer.folder, signer.key, basename(path));
    this.#file = Deno.openSync(path, { append: true });
    this.#count(first);
  }

  override record(event: Event): void {
    if (this.#broken) throw this.#broken;
    const line = this.#signed(event);
    try {
      const { size, nlink } = this.#file.statSync();
      if (size !== this.#length || nlink === 0) throw new Error("Something else has changed it");
      writeAll(this.#file, line);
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
    const line = signedLine(payload, this.signer.key);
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
  override async flush(): Promise<void> {
    const outcomes = await Promise.allSettled([
      this.#file.sync(),
      this.#listingSynced ??= Promise.all([".", CHAIN_FILE].map((name) => sync(join(this.signer.folder, name)))),
    ]);
    const failed = outcomes.find((outcome) => outcome.status === "rejected");
    if (failed) throw this.#broken = unwritable(failed.reason);
  }

  override async end(): Promise<void> {
    using _closing = this.#file;
    const { reason, iterations, usage: total_usage } = this;
    this.record({
      Terminated: { reason, iterations, total_usage, duration: duration(performance.now() - this.#openedAt) },
    });
    await this.flush();
  }
}

async function sync(path: string): Promise<void> {
  using file = Deno.openSync(path);
  await file.sync();
}

function unwritable(thrown: unknown): Failure {
  const message = `Cannot write to the journal: ${systemReason(thrown)}`;
  return ifDiskFull(thrown, message) ?? new Failure("audit", message);
}
