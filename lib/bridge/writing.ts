import { basename, dirname, join } from "node:path";
import { entryAt } from "../project/reading.ts";

/** One name for each folder, so that the next write there clears what a kill has left. */
export const DRAFT = ".symbi-draft";

/**
 * Replaces a file in one step: whatever happens, it holds all of the old text or all of the new. `mode` is for a file
 * that does not exist yet.
 */
export function writeAtomically(path: string, text: string, mode = 0o666): void {
  const old = entryAt(path);
  if (old && !old.isFile) throw new Error(old.isDirectory ? "It is a folder" : "It is not a plain file");
  // Renaming would replace a file that its owner has made read-only.
  if (old?.mode && (old.mode & 0o222) === 0) throw new Error("It is read-only");
  if (basename(path).toLowerCase() === DRAFT) throw new Error("That name is kept for files that are being written");
  Deno.mkdirSync(dirname(path), { recursive: true });
  withDraft(dirname(path), old?.mode ?? mode, (file, draft) => {
    writeDurably(file, new TextEncoder().encode(text));
    // The umask has had its say in the mode of the draft.
    if (old?.mode) Deno.chmodSync(draft, old.mode & 0o777);
    Deno.renameSync(draft, path);
  });
}

/** Lends a new, empty file, which is removed unless it was renamed. Its lock tells other processes that it is in use. */
export function withDraft<T>(folder: string, mode: number, use: (file: Deno.FsFile, path: string) => T): T {
  const path = join(folder, DRAFT);
  for (;;) {
    // A folder that has gone would look like a race for ever.
    Deno.statSync(folder);
    const isTaken = entryAt(path);
    if (isTaken && !isTaken.isFile) throw new Error(`${DRAFT} is in the way`);
    using file = unlessRaced(() =>
      Deno.openSync(path, isTaken ? { read: true } : { write: true, createNew: true, mode })
    );
    if (!file) continue;
    file.lockSync(true);
    const isStillThere = () => entryAt(path)?.ino === file.statSync().ino;
    try {
      if (!isTaken && isStillThere()) return use(file, path);
    } finally {
      if (isStillThere()) Deno.removeSync(path);
    }
  }
}

function unlessRaced(open: () => Deno.FsFile): Deno.FsFile | undefined {
  try {
    return open();
  } catch (thrown) {
    if (thrown instanceof Deno.errors.AlreadyExists || thrown instanceof Deno.errors.NotFound) return undefined;
    throw thrown;
  }
}

/** Returns once the bytes are on the disk. */
export function writeDurably(file: Deno.FsFile, bytes: Uint8Array): void {
  writeAll(file, bytes);
  file.syncSync();
}

export function writeAll(file: Pick<Deno.FsFile, "writeSync">, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
}

/** A file that must be new, and that only its owner can read. If it cannot take these bytes, it is removed again. */
export function createPrivately(path: string, bytes: Uint8Array): Deno.FsFile {
  Deno.mkdirSync(dirname(path), { recursive: true });
  const file = Deno.openSync(path, { append: true, createNew: true, mode: 0o600 });
  try {
    writeAll(file, bytes);
    return file;
  } catch (thrown) {
    file.close();
    Deno.removeSync(path);
    throw thrown;
  }
}
