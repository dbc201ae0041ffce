import { cite } from "./text.ts";

const LONGEST_NAME = 64;

/** A "did you mean" hint, when a candidate differs from the word in letter case or by a few edits. */
export function suggest(word: string, candidates: Iterable<string>): string | undefined {
  const match = closest(word, candidates);
  return match === undefined ? undefined : `Did you mean ${cite(match)}?`;
}

export function closest(word: string, candidates: Iterable<string>, mostEdits = Infinity): string | undefined {
  if (word.length > LONGEST_NAME) return undefined;
  const wanted = word.toLowerCase();
  let allowed = Math.min(Math.floor(word.length / 3), mostEdits);
  let best: string | undefined;
  for (const candidate of candidates) {
    if (candidate === word || Math.abs(candidate.length - word.length) > allowed) continue;
    const distance = editDistance(wanted, candidate.toLowerCase());
    if (distance <= allowed) [best, allowed] = [candidate, distance - 1];
  }
  return best;
}

/**
 * The name that a slip of the keys may have made this of. An error hangs on it, so it is stricter than a suggestion:
 * `worker2` is not taken for `worker1`, nor `delete` for `delegate`.
 */
export function nearName(word: string, names: Iterable<string>): string | undefined {
  const letters = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const unnumbered = (name: string) => name.replace(/\d+/g, "0");
  const others = [...names].filter((name) => name !== word);
  return others.find((name) => letters(name) === letters(word) && letters(word) !== "") ??
    closest(word, others.filter((name) => unnumbered(name) !== unnumbered(word)), word.length > 8 ? 2 : 1);
}

/** Swapping two neighbours, the commonest slip, counts as one edit. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let last = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) row[j] = Math.min(row[j], older[j - 2] + 1);
    }
    [older, last] = [last, row];
  }
  return last[b.length];
}
