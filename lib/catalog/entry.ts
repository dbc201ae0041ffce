import type { EffectKind } from "./effects.ts";

/** One builtin, as the catalog's pages declare it. */
export interface Entry {
  /** In the notation that `readSignature` reads. */
  readonly signature: string;
  readonly doc: string;
  /** An input, and what the prompt shows for it. Tests run every one. */
  readonly example: readonly [input: string, shows: string];
  readonly aliases?: readonly string[];
  readonly effect?: EffectKind;
  /** Its effect is on what is the caller's own. */
  readonly needsNoCapability?: true;
  /** It is no effect, and yet is called for what it does, so its result may be dropped. */
  readonly acts?: true;
  /** It may have to wait: for time to pass, or for a library to load. An effect always may. */
  readonly waits?: true;
  /** Its cost does not grow with its arguments, so a call is not charged for their size. */
  readonly constantTime?: true;
}

export interface Page {
  readonly topic: string;
  readonly title: string;
  readonly entries: readonly Entry[];
}
