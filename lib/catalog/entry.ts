import type { EffectKind } from "./effects.ts";
import type { BasicType } from "./signature.ts";

/** For each option, the types that it may have. */
export type OptionTypes = Readonly<Record<string, readonly BasicType[]>>;

/**
 * What a result is made of: a basic type, a list of such, or a map with those fields and no others. The other words are
 * taken from the call: `same` is its first argument, `item` an item or value of that, which with `?` may be null, `result` what its function gives,
 * and `reply` what it asks of the model.
 */
export type ResultType =
  | BasicType
  | "any"
  | "same"
  | "item"
  | "item?"
  | "result"
  | "reply"
  | readonly [ResultType]
  | { readonly [field: string]: ResultType };

/** One builtin, as the catalog's pages declare it. */
export interface Entry {
  /** In the notation that `readSignature` reads. */
  readonly signature: string;
  readonly doc: string;
  /** An input, and what the prompt shows for it. Tests run every one. */
  readonly example: readonly [input: string, shows: string];
  /** The keys of the map that it takes. If arguments by position can stand for them, they are in that order. */
  readonly options?: OptionTypes;
  /** The keys of the maps in the list that it takes. */
  readonly itemOptions?: OptionTypes;
  /** For the checker, where there is more to say than the signature does. */
  readonly gives?: ResultType;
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
