/** Journals in a store that several machines share. They all sign with the key that the environment gives. */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import type { Project } from "../../project/project.ts";
import type { Bridge } from "../bridge.ts";
import { AUDIT_KEY, readEnvironment } from "../environment.ts";
import type { JournalLine, Journals } from "../store/store.ts";
import { linkTo } from "./chain.ts";
import { type Signer, signerFrom } from "./keys.ts";
import type { Archive, Pages } from "./signed.ts";

/** It stands where a folder would in a journal's path. */
export const JOURNAL_TABLE = "symbi.journals";

/** Undefined if the variable is not set. */
export function givenSigner(project: Project): Signer | undefined {
  const seed = readEnvironment(project).get(AUDIT_KEY);
  if (seed === undefined) return undefined;
  if (!/^[\da-f]{64}$/i.test(seed)) throw badKey("is not 64 hexadecimal digits");
  return signerFrom(Buffer.from(seed, "hex"));
}

function badKey(fault: string): Failure {
  const hint = "Make a key with: openssl rand -hex 32. Give the same one to every machine that uses the database";
  return new Failure("config", `Cannot sign journals in the database: ${AUDIT_KEY} ${fault}`, hint);
}

export function requireSigner(project: Project): Signer {
  const signer = givenSigner(project);
  if (!signer) throw badKey("is not set");
  return signer;
}

/** Journals that another key had signed would look forged. */
async function journalsFor({ store }: Bridge, { publicKey }: Signer): Promise<Journals> {
  const { journals } = await store.openShared();
  const theirs = await journals.signer(publicKey);
  if (theirs === publicKey) return journals;
  const message = `Cannot sign journals in the database: ${AUDIT_KEY} is not the key that the other machines have`;
  throw new Failure("config", message, `Theirs has the public key ${theirs}, and this one has ${publicKey}`);
}

/** So that a server refuses to start, where it would fail run after run. */
export async function requireAuditKey(bridge: Bridge): Promise<void> {
  await journalsFor(bridge, bridge.current(requireSigner));
}

export function databaseArchive(bridge: Bridge): Archive {
  const signer = bridge.current(requireSigner);
  return {
    ...signer,
    pathOf: (name) => `${JOURNAL_TABLE}/${name}`,
    create(journal, first): Pages {
      const link = (last?: string) => linkTo(journal, last, signer.key).toString();
      const unsent: JournalLine[] = [{ journal, number: 0, line: first.toString(), link }];
      let number = 0;
      const sync = async () => (await journalsFor(bridge, signer)).append(unsent.splice(0));
      return {
        write(line): void {
          unsent.push({ journal, number: ++number, line: line.toString() });
          // Whoever must know that it is stored asks.
          sync().catch(() => {});
        },
        sync,
        [Symbol.dispose](): void {},
      };
    },
  };
}
