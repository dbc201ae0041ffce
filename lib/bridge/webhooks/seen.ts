/** The deliveries that have been seen, by any process. */

import { entryAt, onFile } from "../../project/reading.ts";
import type { Bridge } from "../bridge.ts";
import { sha256 } from "../journal/canonical.ts";
import { statePath } from "../state_folder.ts";
import type { Deliveries, Fingerprint } from "../store/store.ts";

export interface Identity {
  /** Each copy of an event has the same, though their bodies may differ. */
  readonly signedId?: string;
  /** Whether the id is outside the body, so that two events may have one body. */
  readonly mayShareBody?: boolean;
  /** What headers that are not signed say. */
  readonly claims?: readonly (string | undefined)[];
}

export function fingerprintOf(path: string, body: Uint8Array, identity: Identity): Fingerprint {
  const { signedId, mayShareBody, claims } = identity;
  const digest = (text: string) => sha256(`${path} ${text}`).slice(0, 32);
  const ofBody = mayShareBody ? undefined : digest(sha256(body));
  return {
    key: signedId === undefined ? ofBody! : digest(`id ${signedId}`),
    formerKey: ofBody,
    label: claims && digest(JSON.stringify(claims)),
  };
}

/** Before there was a store, a file had the key of each body on a line. It is removed once the store has them. */
export async function openDeliveries({ project, store }: Pick<Bridge, "project" | "store">): Promise<Deliveries> {
  const [{ deliveries }, file] = [await store.open(), statePath(project, "webhooks", "seen")];
  const unlessGone = <T>(verb: "read" | "remove", act: () => T) =>
    onFile(verb, ".symbiont/webhooks/seen", () => {
      try {
        return act();
      } catch (thrown) {
        // Another process has carried it over meanwhile.
        if (!(thrown instanceof Deno.errors.NotFound)) throw thrown;
      }
    });
  if (entryAt(file)) {
    await deliveries.carryOver(unlessGone("read", () => Deno.readTextFileSync(file))?.match(/[\da-f]{32}$/gm) ?? []);
    unlessGone("remove", () => Deno.removeSync(file));
  }
  return deliveries;
}
