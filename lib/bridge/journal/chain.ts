/**
 * The chain across journals: a signed line for each, in the order that they began, so that one cannot be deleted
 * unseen. Each journal says that it is in the chain, so the chain cannot be deleted unseen either.
 */

import { Buffer } from "node:buffer";
import type { KeyObject } from "node:crypto";
import { join } from "node:path";
import { writeAll } from "../writing.ts";
import { canonicalJson, sha256 } from "./canonical.ts";
import { FIRST_HASH } from "./events.ts";
import { authenticLines, invalid, signedLine } from "./lines.ts";

export const CHAIN_FILE = "chain";

/** Room for a whole line, and for one that a crash has cut short after it. */
const TAIL_BYTES = 2048;

interface Link {
  /** The name of its file. */
  readonly journal: string;
  /** Of the line before. */
  readonly previous_hash: string;
}

export interface Chain {
  readonly journals: ReadonlySet<string>;
  /** The hash of each line. The last stands for all of the history. */
  readonly heads: readonly string[];
}

/** The journal is made first, so that a kill in between does not look like a deletion. */
export function addToChain(folder: string, key: KeyObject, journal: string): void {
  using file = Deno.openSync(join(folder, CHAIN_FILE), { read: true, append: true, create: true, mode: 0o600 });
  file.lockSync(true);
  let last = lastLine(file);
  for (const name of last ? [journal] : [...unchainedIn(folder), journal]) {
    writeAll(file, last = linkTo(name, last, key));
  }
}

/** The line that is to follow `last`. */
export function linkTo(journal: string, last: string | Uint8Array | undefined, key: KeyObject): Buffer {
  return signedLine(canonicalJson({ journal, previous_hash: last ? sha256(last) : FIRST_HASH } satisfies Link), key);
}

/** Cuts off what follows it. */
function lastLine(file: Deno.FsFile): Buffer | undefined {
  const { size } = file.statSync();
  const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
  file.seekSync(size - tail.length, Deno.SeekMode.Start);
  file.readSync(tail);
  const end = tail.lastIndexOf(0x0A) + 1;
  if (end === 0 && size > TAIL_BYTES) throw new Error("The chain of journals is damaged");
  if (end < tail.length) file.truncateSync(size - tail.length + end);
  return end > 0 ? tail.subarray(tail.lastIndexOf(0x0A, end - 2) + 1, end) : undefined;
}

/** Those from before there was a chain. To take in any other would hide that its chain has gone. */
function unchainedIn(folder: string): string[] {
  return Array.from(Deno.readDirSync(folder), ({ name }) => name).filter((name) => {
    if (!name.endsWith(".jsonl")) return false;
    using file = Deno.openSync(join(folder, name));
    const start = Buffer.alloc(64 * 1024);
    file.readSync(start);
    return !start.subarray(0, start.indexOf(0x0A)).includes('"chained":true');
  }).sort();
}

/** Throws if it is not authentic. */
export function readChain(bytes: Uint8Array, key: KeyObject): Chain {
  const [journals, heads] = [new Set<string>(), [] as string[]];
  for (const { line, payload } of authenticLines<Link>(bytes, key)) {
    if (payload.previous_hash !== (heads.at(-1) ?? FIRST_HASH) || typeof payload.journal !== "string") {
      throw invalid(heads.length, "does not follow the line before it");
    }
    journals.add(payload.journal);
    heads.push(sha256(line));
  }
  return { journals, heads };
}
