/** A stored run's steps, as the lines of a recording. */

import { type History, type Outcome, type PastStep, pathOf } from "./durable/history.ts";
import type { Arrival, EffectLine } from "./recording.ts";
import { END_OF_STEPS } from "./run_player.ts";

/**
 * The store counts work from the arrival before, and a recording from its start. So each arrival that is counted from
 * is put this far after the last, where no amount of work before it can reach.
 */
const STRIDE = 2 ** 32;

/** How long a run that was stopped may compute after its last arrival. */
const LAST_WORK = 1000;

interface Conversion {
  /** The path of the run's first task, if the run has no end of its own. */
  readonly stops?: string;
  /** Gives the content of a file that the store has only the hash of. */
  reread(outcome: Outcome, request?: object): string;
}

export function linesOf(history: History, { stops, reread }: Conversion): (EffectLine & { timestamp?: Date })[] {
  // Today's policy decides anew.
  const steps = [...history.steps].filter(([, past]) => firstEntry(past).effect !== "decision")
    .sort(([, a], [, b]) => a.to - b.to);
  const last = steps.findLast(([, { outcome }]) => outcome?.arrives)?.[0];
  const countedFrom = new Set([...steps.map(([, { busy }]) => busy?.after), stops && last]);
  let start = 0;
  const starts = new Map<string | undefined, number>();

  function arrivalOf(id: string, { busy }: PastStep): Arrival {
    const own = busy && { work: (starts.get(busy.after) ?? 0) + busy.work, busy: true as const };
    start = own?.work ?? start + (countedFrom.has(id) ? STRIDE : 0);
    starts.set(id, start);
    return own ?? { work: start };
  }

  const taken = steps.map(([id, past]) => {
    const { outcome } = past;
    const { effect, request, digest, at } = firstEntry(past);
    return {
      timestamp: new Date(outcome?.at ?? at),
      effect,
      task: pathOf(id),
      step: Number(id.slice(id.lastIndexOf("#") + 1)),
      ...request ? { request: request as EffectLine["request"] } : { digest },
      ...!outcome
        ? { unfinished: true as const }
        : { value: outcome.hash ? reread(outcome, request) : valueOf(outcome), error: outcome.error },
      ...outcome?.arrives && arrivalOf(id, past),
    };
  });
  const stop = { effect: "cancel", task: stops!, value: END_OF_STEPS, work: start + LAST_WORK, busy: true as const };
  return [...standingIn(history), ...taken, ...stops ? [stop] : []];
}

function firstEntry({ intent, outcome }: PastStep): NonNullable<PastStep["intent" | "outcome"]> {
  return intent ?? outcome!;
}

/** An approval's digest binds it to one version of the tool's manifest, and a replay compares the call itself. */
function valueOf({ effect, value }: Outcome): unknown {
  const answer = value as { approved?: boolean } | null | undefined;
  return effect === "approval" && answer?.approved ? { ...answer, digest: undefined } : value;
}

function standingIn({ standing, unavailable, steps }: History): EffectLine[] {
  const isShared = steps.values().some(({ intent }) => intent?.effect === "recall");
  return [
    ...isShared ? [{ effect: "shared_memory", task: "", value: true }] : [],
    ...Array.from(unavailable, ([effect, error]) => ({ effect, task: "", error })),
    ...Array.from(standing, ([effect, value]) => ({ effect, task: "", value })),
  ].filter(({ effect }) => effect !== "seed");
}
