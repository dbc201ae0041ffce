/** The folder of journals, and the project's signing key in it. */

import { Buffer } from "node:buffer";
import { createPrivateKey, createPublicKey, type KeyObject, randomBytes } from "node:crypto";
import { dirname } from "node:path";
import type { Project } from "../../project/project.ts";
import { entryAt } from "../../project/reading.ts";
import { preparedStatePath, statePath } from "../state_folder.ts";
import { withDraft, writeDurably } from "../writing.ts";
import { CHAIN_FILE } from "./chain.ts";

export const FOLDER = "governed";
const KEY_FILE = "audit-signing.key";
const SEED_BYTES = 32;

/** What comes before a raw Ed25519 key in DER (RFC 8410). */
const PRIVATE_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const PUBLIC_PREFIX = Buffer.from("302a300506032b6570032100", "hex");

export interface Signer {
  readonly key: KeyObject;
  /** In hexadecimal. */
  readonly publicKey: string;
}

export interface Folder extends Signer {
  readonly seed: Buffer;
  readonly folder: string;
  /** The effective user's id. */
  readonly user: number | null;
}

/** A new key would make every journal that is there look forged, and would hide that the old one has gone. */
export class LostKey extends Error {
  readonly hint = `Put the key back, or move .symbiont/${FOLDER} aside to begin again with a new one`;

  constructor() {
    super(`The signing key .symbiont/${FOLDER}/${KEY_FILE} is missing, and there are journals that it signed`);
  }
}

/** Makes the folder and the first key, if need be. What has not changed since `earlier` is not worked out again. */
export function openFolder(project: Project, earlier?: Folder): Folder {
  const path = preparedStatePath(project, FOLDER, KEY_FILE);
  const folder = dirname(path);
  const user = earlier && entryAt(path) ? earlier.user : makeKey(path);
  requirePrivate(folder, "isDirectory", user);
  requirePrivate(path, "isFile", user);
  const seed = readSeed(path);
  return earlier?.seed.equals(seed) ? earlier : { folder, user, seed, ...signerFrom(seed) };
}

/** Gives the user's id. Of two processes that both find no key, one's is used by both. */
function makeKey(path: string): number | null {
  const folder = dirname(path);
  return withDraft(folder, 0o600, (file, draft) => {
    // Asking Deno for the user's id would take one more permission.
    const { uid } = file.statSync();
    requirePrivate(folder, "isDirectory", uid);
    if (entryAt(path)) return uid;
    refuseIfSigned(folder);
    writeDurably(file, randomBytes(SEED_BYTES));
    Deno.renameSync(draft, path);
    return uid;
  });
}

/** For a folder that has no key. */
function refuseIfSigned(folder: string): void {
  if (Deno.readDirSync(folder).some(({ name }) => name.endsWith(".jsonl") || name === CHAIN_FILE)) throw new LostKey();
}

/** Gives the public key, if there is one, and throws as `openFolder` would. It makes no folder and no key. */
export function inspectKey(project: Project): string | undefined {
  const path = statePath(project, FOLDER, KEY_FILE);
  if (entryAt(path)) return openFolder(project).publicKey;
  if (entryAt(dirname(path))) refuseIfSigned(dirname(path));
  return undefined;
}

export function requirePrivate(path: string, kind: "isFile" | "isDirectory", user: number | null): void {
  const info = Deno.lstatSync(path);
  const name = path.slice(path.lastIndexOf(".symbiont"));
  if (!info[kind]) throw new Error(`${name} is not a ${kind === "isFile" ? "plain file" : "folder"}`);
  if (info.uid === null || info.mode === null) throw new Error("This system cannot keep a file private");
  if (info.uid !== user) throw new Error(`${name} belongs to another user`);
  if (info.mode & 0o077) throw new Error(`${name} is open to other users. Close it with: chmod go= ${name}`);
}

/** Undefined if the project has no key. */
export function projectPublicKey(project: Project): string | undefined {
  const path = statePath(project, FOLDER, KEY_FILE);
  return entryAt(path) && signerFrom(readSeed(path)).publicKey;
}

export function verifyingKey(hex: string): KeyObject {
  return createPublicKey({ key: Buffer.concat([PUBLIC_PREFIX, Buffer.from(hex, "hex")]), format: "der", type: "spki" });
}

function readSeed(path: string): Buffer {
  if (Deno.statSync(path).size !== SEED_BYTES) throw new Error(`The signing key is not ${SEED_BYTES} bytes long`);
  return Buffer.from(Deno.readFileSync(path));
}

export function signerFrom(seed: Uint8Array): Signer {
  const key = createPrivateKey({ key: Buffer.concat([PRIVATE_PREFIX, seed]), format: "der", type: "pkcs8" });
  const publicKey = createPublicKey(key).export({ format: "der", type: "spki" }).subarray(PUBLIC_PREFIX.length);
  return { key, publicKey: publicKey.toString("hex") };
}
