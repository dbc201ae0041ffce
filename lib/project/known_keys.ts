/** A key that symbi does not know is an error in each of its files: it may be a safeguard that is misspelt. */

import { suggest } from "../base/suggest.ts";
import { cite, listed } from "../base/text.ts";

/** What to write instead. `home` is another table that has the key. */
export function hintForKey(key: string, known: readonly string[], home?: string): string {
  const words = key.toLowerCase().split(/[_-]/);
  const [akin, ...others] = known.filter((name) => name.split("_").some((word) => words.includes(word)));
  const expected = akin && others.length === 0 ? `Did you mean ${cite(akin)}?` : `Expected ${listed(known, "or")}`;
  return suggest(key, known) ?? (home ? `${cite(key)} belongs under [${home}]` : expected);
}
