/**
 * A run that has failed would fail again if its history were only played back. So the errors that it did not get over
 * are taken out, with all that followed from them, and those steps are taken anew. Nothing unsafe is ever taken out.
 */

import { type History, type PastStep, pathOf } from "./history.ts";

/** The steps to take again. None, if nothing is worth another try. */
export function stepsToReopen({ steps }: History, worthRetrying: "outage" | "failure"): string[] {
  const all = Array.from(steps, ([id, past]) => ({ id, path: pathOf(id), ...past }));
  const byPath = Map.groupBy(all, ({ path }) => path);
  const lastBegun = new Map(Array.from(byPath, ([path, [{ from }]]) => [forkOf(path), from]));
  const reopened = new Set<string>();

  for (const [path, own] of byPath) {
    // An effect that succeeded later, such as a retry or a fallback, has got over what came before it.
    const setbacks = own.slice(own.findLastIndex(isRecovery) + 1)
      .filter((step) => [worthRetrying, "outage"].includes(setbackOf(step)!));
    // A task that handed its place on to a sibling ended well.
    if (lastBegun.get(forkOf(path))! > own.at(-1)!.to) continue;
    for (const { from } of setbacks) {
      const isLater = (path: string) => (byPath.get(path)?.[0].from ?? 0) > from;
      const tail = all.filter((step) => step.from >= from && follows(step.path, path, isLater));
      if (tail.some(isUnsafe)) continue;
      for (const { id } of tail) reopened.add(id);
      break;
    }
  }
  return [...reopened];
}

function setbackOf({ outcome }: PastStep): "outage" | "failure" | undefined {
  return outcome?.error ? outcome.error.outage ? "outage" : "failure" : outcome?.setback;
}

function isRecovery(step: PastStep): boolean {
  return ["model", "tool", "http"].includes(step.outcome?.effect ?? "") && !setbackOf(step);
}

function isUnsafe({ intent, outcome }: PastStep): boolean {
  return intent?.unsafe !== undefined && !outcome?.error?.not_done;
}

function partsOf(path: string): string[] {
  return path.split(/(?=[/&])/);
}

/** What the tasks of one parallel call have in common. */
function forkOf(path: string): string {
  return path.replace(/\.\d+$/, ".");
}

/** Whether what a task does after the error comes of it, and is not work that went on beside it. */
function follows(path: string, failed: string, isLater: (path: string) => boolean): boolean {
  const [own, others] = [partsOf(path), partsOf(failed)];
  const shared = own.findIndex((part, i) => part !== others[i]);
  // Nothing waits for a message, so its failure has no bearing on its sender.
  if (others.slice(shared < 0 ? own.length : shared).some((part) => part.startsWith("&"))) return false;
  if (shared < 0) return true;
  if (own[shared].startsWith("&")) return isLater(own.slice(0, shared + 1).join(""));
  return others[shared] === undefined || forkOf(own[shared]) !== forkOf(others[shared]);
}
