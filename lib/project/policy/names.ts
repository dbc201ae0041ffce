/** The names that a rule may compare a text with, and what to think of any other. */

import { nearName } from "../../base/suggest.ts";
import { cite, isLike, listed } from "../../base/text.ts";

export interface NameProblem {
  /**
   * - `mistake`: something else was meant.
   * - `impossible`: it can never come, though a rule may list it to be on the safe side.
   * - `lacking`: the project may simply not have it.
   */
  readonly kind: "mistake" | "impossible" | "lacking";
  readonly message: string;
  readonly hint?: string;
}

export interface Names {
  problemWith(text: string): NameProblem | undefined;
  /** Of a pattern of `like` that none of them fits. */
  problemWithPattern?(pattern: readonly string[]): Omit<NameProblem, "message"> | undefined;
}

export const ONLY_LIKE = 'Only "like" reads * as a wildcard';

interface NameOptions {
  /** What another name is, if it is close to none. */
  readonly others?: NameProblem["kind"];
  /** The one spelling that such a name has in a request. */
  readonly respell?: (text: string) => string;
  /** Any name with one of these at its end can come too. */
  readonly endings?: readonly string[];
}

const MOST_LISTED = 8;

export function namesOf(noun: string, all: Iterable<string>, options: NameOptions = {}): Names {
  const { others = "lacking", respell = (text) => text, endings = [] } = options;
  const known = new Set(all);
  const problems = new Map<string, NameProblem | undefined>();
  const canCome = (text: string) => known.has(text) || endings.some((ending) => text.endsWith(ending));
  const isListed = others !== "lacking" && known.size > 0 && known.size <= MOST_LISTED;
  const expected = isListed ? `Expected ${listed([...known].map(cite), "or")}` : undefined;

  function findProblem(text: string): NameProblem | undefined {
    const message = `There is no ${noun} ${cite(text)}`;
    if (text.includes("*")) return { kind: "mistake", message, hint: ONLY_LIKE };
    const spelt = respell(text);
    const meant = canCome(spelt) ? spelt : nearName(spelt, known);
    if (meant === undefined) return { kind: others, message, hint: expected };
    return meant === text ? undefined : { kind: "mistake", message, hint: `Did you mean ${cite(meant)}?` };
  }

  return {
    problemWith: (text) => known.has(text) ? undefined : problems.getOrInsertComputed(text, findProblem),
    problemWithPattern(pattern): Omit<NameProblem, "message"> | undefined {
      const fits = (parts: readonly string[], tail = parts.at(-1)!) =>
        known.values().some((name) => isLike(name, parts)) ||
        endings.some((ending) => ending.endsWith(tail) || tail.endsWith(ending));
      if (fits(pattern)) return undefined;
      const lower = pattern.map((part) => part.toLowerCase());
      return fits(lower)
        ? { kind: "mistake", hint: `Did you mean ${cite(lower.join("*"))}?` }
        : { kind: others, hint: expected };
    },
  };
}
