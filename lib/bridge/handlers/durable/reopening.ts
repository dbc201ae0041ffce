/**
 * A run that has failed would fail again if its history were only played back. So the errors that it did not get over
 * are taken out, with all that followed from them, and those steps are taken anew. Nothing unsafe is ever taken out.
 */

import { type History, type PastStep, pathOf } from "./history.ts";

/** A parallel call or a message, with the task that began it. */
interface Branch {
  readonly owner: string;
  readonly isAwaited: boolean;
  /** Just before the place of its first entry. */
  readonly from: number;
}

interface PastTask {
  readonly steps: (PastStep & { readonly id: string })[];
  /** Those that it lies in, innermost first. */
  readonly branches: readonly Branch[];
}

/**
 * The steps to take again. None, if nothing is worth another try.
 *
 * What follows from an error is all that its task began after it, and all that those which waited for that task did.
 */
export function stepsToReopen(history: History, worthRetrying: "outage" | "failure"): string[] {
  const tasks = tasksIn(history);
  const lastUnsafe = lastUnsafePlaces(tasks);
  const lastBegun = new Map(Array.from(tasks.values(), ({ steps, branches }) => [branches[0], steps[0].from]));
  const cuts = new Map<string, number>();

  for (const [path, { steps, branches }] of tasks) {
    // A task that handed its place on to a sibling ended well.
    if (lastBegun.get(branches[0])! > steps.at(-1)!.to) continue;
    const unawaited = branches.findIndex(({ isAwaited }) => !isAwaited);
    const line = [path, ...branches.slice(0, unawaited < 0 ? Infinity : unawaited).map(({ owner }) => owner)];
    const barrier = Math.max(...line.map((task) => lastUnsafe.get(task) ?? -1));
    // An effect that succeeded later, such as a retry or a fallback, has got over what came before it.
    const setback = steps.slice(steps.findLastIndex(isRecovery) + 1)
      .find((step) => step.from > barrier && [worthRetrying, "outage"].includes(setbackOf(step)!));
    if (!setback) continue;
    for (const task of line) cuts.set(task, Math.min(setback.from, cuts.get(task) ?? Infinity));
  }

  const isCut = (task: string, from: number) => from >= (cuts.get(task) ?? Infinity);
  return [...tasks].flatMap(([path, { steps, branches }]) =>
    branches.some(({ owner, from }) => isCut(owner, from)) ? steps : steps.filter(({ from }) => isCut(path, from))
  ).map(({ id }) => id);
}

/** By path. */
function tasksIn({ steps }: History): Map<string, PastTask> {
  const [tasks, branches] = [new Map<string, PastTask>(), new Map<string, Branch>()];
  for (const [id, past] of steps) {
    const branchesOf = (path: string): Branch[] => {
      const [, owner, mark, number] = /^(.*)([/&])(\d+)(?:\.\d+)?$/.exec(path) ?? [];
      if (!owner) return [];
      const branch = branches.getOrInsert(owner + mark + number, {
        owner,
        isAwaited: mark === "/",
        from: past.from - 0.5,
      });
      return [branch, ...branchesOf(owner)];
    };
    tasks.getOrInsertComputed(pathOf(id), (path) => ({ steps: [], branches: branchesOf(path) })).steps.push({
      id,
      ...past,
    });
  }
  return tasks;
}

/** Where each task last began an unsafe step, or a branch that has one. */
function lastUnsafePlaces(tasks: ReadonlyMap<string, PastTask>): Map<string, number> {
  const places = new Map<string, number>();
  for (const [path, { steps, branches }] of tasks) {
    const unsafe = steps.findLast(isUnsafe);
    if (!unsafe) continue;
    for (const { owner, from } of [{ owner: path, from: unsafe.from }, ...branches]) {
      places.set(owner, Math.max(from, places.get(owner) ?? -1));
    }
  }
  return places;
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
