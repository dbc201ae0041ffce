import { dirname, join } from "node:path";
import { entryAt } from "../project/reading.ts";

/**
 * Replaces a file in one step: whatever happens, it holds all of the old text or all of the new. `mode` is for a file
 * that does not exist yet.
 */
export function writeAtomically(path: string, text: string, mode = 0o666): void {
  const old = entryAt(path);
  if (old && !old.isFile) throw new Error(old.isDirectory ? "It is a folder" : "It is not a plain file");
  // Renaming would replace a file that its owner has made read-only.
  if (old?.mode && (old.mode & 0o222) === 0) throw new Error("It is read-only");
  Deno.mkdirSync(dirname(path), { recursive: true });
  const draft = join(dirname(path), `.${crypto.randomUUID()}.tmp`);
  try {
    {
      using file = Deno.openSync(draft, { write: true, createNew: true, mode: old?.mode ?? mode });
      writeDurably(file, new TextEncoder().encode(text));
    }
    // The umask has had its say in the mode of the draft.
    if (old?.mode) Deno.chmodSync(draft, old.mode & 0o777);
    Deno.renameSync(draft, path);
  } catch (thrown) {
    if (entryAt(draft)) Deno.removeSync(draft);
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
