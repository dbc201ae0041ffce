/** Reading a project's journals, wherever they are kept. */

import { Buffer } from "node:buffer";
import { basename, dirname, join } from "node:path";
import type { Project } from "../../project/project.ts";
import { entryAt, filesIn, onFile, readBytes } from "../../project/reading.ts";
import { StoreOnDemand } from "../store/opening.ts";
import { CHAIN_FILE } from "./chain.ts";
import { MAX_JOURNAL_BYTES } from "./events.ts";
import { givenSigner, JOURNAL_TABLE } from "./in_database.ts";
import { FOLDER, projectPublicKey } from "./keys.ts";

export interface Shelf extends AsyncDisposable {
  readonly place: string;
  /** That of the project's own key, if it has one. */
  publicKey(): string | undefined;
  isEmpty(): Promise<boolean>;
  paths(): string[] | Promise<string[]>;
  read(path: string): Uint8Array | Promise<Uint8Array>;
  chain(): Uint8Array | Promise<Uint8Array>;
}

/** To dispose of it closes the store. */
export function shelfOf(project: Project, store: StoreOnDemand = new StoreOnDemand(project)): Shelf {
  return store.isShared ? databaseShelf(store) : folderShelf(project);
}

function folderShelf(project: Project): Shelf {
  const place = join(".symbiont", FOLDER);
  const [paths, chain] = [() => filesIn(project.root, place, /\.jsonl$/i), join(project.root, place, CHAIN_FILE)];
  return {
    place,
    publicKey: () => onFile("read", place, () => projectPublicKey(project)),
    isEmpty: () => Promise.resolve(paths().length === 0 && !entryAt(chain)),
    paths,
    read: readFile,
    chain: () => onFile("read", join(place, CHAIN_FILE), () => entryAt(chain) ? Deno.readFileSync(chain) : Buffer.of()),
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

function databaseShelf(store: StoreOnDemand): Shelf {
  const journals = async () => (await store.openShared()).journals;
  const paths = async () => (await (await journals()).names()).map((name) => join(JOURNAL_TABLE, name));
  const chain = async () => Buffer.from(await (await journals()).chain());
  return {
    place: JOURNAL_TABLE,
    publicKey: () => givenSigner(store.project)?.publicKey,
    isEmpty: async () => (await paths()).length === 0 && (await chain()).length === 0,
    paths,
    async read(path): Promise<Uint8Array> {
      if (dirname(path) !== JOURNAL_TABLE) return readFile(path);
      const text = await (await journals()).read(basename(path));
      if (text === "") throw new Error("the database has no journal of that name");
      return Buffer.from(text);
    },
    chain,
    [Symbol.asyncDispose]: () => store.close(),
  };
}

function readFile(path: string): Uint8Array {
  return readBytes(path, path, MAX_JOURNAL_BYTES);
}
