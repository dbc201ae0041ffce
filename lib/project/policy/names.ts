/** The names that a rule may compare a text with, and what to think of any other. */

import { nearName } from "../../base/suggest.ts";
import { cite, listed } from "../../base/text.ts";

export interface Doubt {
  readonly message: string;
  readonly hint?: string;
  /** Otherwise the project may simply lack it. */
  readonly isMistake: boolean;
}

export interface Names {
  /** All that are known, if they can be listed. */
  readonly known?: ReadonlySet<string>;
  /** No other can ever come. */
  readonly isClosed?: boolean;
  doubt(text: string): Doubt | undefined;
}

export const ONLY_LIKE = 'Only "like" reads * as a wildcard';

export interface NameOptions {
  readonly isClosed?: boolean;
  /** The one spelling that such a name has in a request. */
  readonly respell?: (text: string) => string;
  /** Whether it can come, though it is not listed. */
  readonly admits?: (text: string) => boolean;
}

/** Any text can come, but one that looks like a pattern was probably meant as one. */
export const FREE_TEXT: Names = {
  doubt: (text) =>
    /^\*.|.\*$/s.test(text)
      ? { message: `${cite(text)} is compared as it is`, hint: ONLY_LIKE, isMistake: false }
      : undefined,
};

const MOST_LISTED = 8;

export function namesOf(noun: string, all: Iterable<string>, options: NameOptions = {}): Names {
  const { isClosed = false, respell = (text) => text, admits } = options;
  const known = new Set(all);
  const doubts = new Map<string, Doubt>();

  function doubtOf(text: string): Doubt {
    const message = `There is no ${noun} ${cite(text)}`;
    if (text.includes("*")) return { message, hint: ONLY_LIKE, isMistake: true };
    const spelt = respell(text);
    const meant = spelt !== text && (known.has(spelt) || admits?.(spelt)) ? spelt : nearName(spelt, known);
    if (meant !== undefined) return { message, hint: `Did you mean ${cite(meant)}?`, isMistake: true };
    const hint = known.size > 0 && known.size <= MOST_LISTED
      ? `Expected ${listed([...known].map(cite), "or")}`
      : undefined;
    return { message, hint: isClosed ? hint : undefined, isMistake: isClosed };
  }

  return {
    known: admits ? undefined : known,
    isClosed,
    doubt: (text) =>
      known.has(text) || (admits?.(text) && respell(text) === text && !text.includes("*"))
        ? undefined
        : doubts.getOrInsertComputed(text, doubtOf),
  };
}
