/**
 * A run that has failed would fail again if its history were only played back. So the errors that it did not get over
 * are taken out, with all that followed from them, and those steps are taken anew. Nothing unsafe is ever taken out.
 */

import type { PlainError } from "../outcomes.ts";
import { type History, type PastStep, pathOf } from "./history.ts";

/** The steps to take again. None, if no error is worth another try. */
export function stepsToReopen({ steps }: History, isWorthRetrying: (error: PlainError) => boolean): string[] {
  const all = Array.from(steps, ([id, past]) => ({ id, path: pathOf(id), ...past }));
  const byPath = Map.groupBy(all, ({ path }) => path);
  const beginnings = Array.from(byPath, ([path, [{ from }]]) => ({ path, from }));
  const reopened = new Set<string>();

  for (const [path, own] of byPath) {
    // An effect that succeeded later, such as a retry or a fallback, has got over what came before it.
    const recovered = own.findLastIndex(({ intent, outcome }) => intent?.request && outcome && !outcome.error && outcome.arrives && !isUnsafe({ intent, outcome }));
    const first = own.slice(recovered + 1).find(({ outcome }) => outcome?.error && isWorthRetrying(outcome.error));
    if (!first) continue;
    const later = new Set(beginnings.filter(({ from }) => from > first.from).map(({ path }) => path));
    // A task that handed its place on to a sibling ended well.
    if (beginnings.some((other) => other.from > own.at(-1)!.to && isSibling(other.path, path))) continue;
    const tail = all.filter((step) => step.from >= first.from && follows(step.path, path, later));
    if (!tail.some(isUnsafe)) { for (const { id } of tail) reopened.add(id); }
  }
  return [...reopened];
}

function isUnsafe({ intent, outcome }: Pick<PastStep, "intent" | "outcome">): boolean {
  return intent?.unsafe !== undefined && !outcome?.error?.not_done;
}

function partsOf(path: string): string[] {
  return path.split(/(?=[/&])/);
}

function isSibling(a: string, b: string): boolean {
  const fork = (path: string) => path.replace(/\.\d+$/, ".");
  return a !== b && fork(a) === fork(b);
}

/** Whether what a task does after the error comes of it, and is not work that went on beside it. */
function follows(path: string, failed: string, begunLater: ReadonlySet<string>): boolean {
  const [own, others] = [partsOf(path), partsOf(failed)];
  const shared = own.findIndex((part, i) => part !== others[i]);
  // Nothing waits for a message, so its failure has no bearing on its sender.
  if (others.slice(shared < 0 ? own.length : shared).some((part) => part.startsWith("&"))) return false;
  if (shared < 0) return true;
  if (own[shared].startsWith("&")) return begunLater.has(own.slice(0, shared + 1).join(""));
  return others[shared] === undefined || !isSibling(own[shared], others[shared]);
}
