/** Whether the journals of a stored run bear it out. */

import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Entry } from "../../bridge/handlers/durable/history.ts";
import { checkInPlace, contextOf, FILE_NAME, whatIsMissing } from "../../bridge/journal/checking.ts";
import type { Shelf } from "../../bridge/journal/shelves.ts";
import type { Runs } from "../../bridge/store/store.ts";

/** From the best to the worst. */
export const PROOF_STATES = ["none", "complete", "incomplete", "invalid"] as const;

interface Proof {
  /** That of its worst journal. */
  readonly state: typeof PROOF_STATES[number];
  readonly public_key?: string;
  readonly journals: readonly Finding[];
}

interface Finding {
  readonly path: string;
  readonly state: Proof["state"];
  readonly fault?: string;
}

/** The run's steps say which journals it opened, so one that has been deleted is found out too. */
export async function proofOf(runs: Runs, shelf: Shelf, run: string): Promise<Proof> {
  const entries = (await runs.stepsOf(run)).flatMap((batch): Entry[] => JSON.parse(batch));
  const names = new Set(entries.map(journalNamedBy).filter((name) => FILE_NAME.test(name)));
  const [public_key, journals] = [shelf.publicKey(), [] as Finding[]];
  for (const name of names) {
    journals.push(await findingOn(shelf, join(shelf.place, name), public_key, run));
    await nextTurn();
  }
  const state = PROOF_STATES.findLast((state) => journals.some((journal) => journal.state === state)) ?? "none";
  return { state, public_key, journals };
}

/** The step has the journal that a call began with, also in a run that an earlier release stored. */
function journalNamedBy(entry: Entry): string {
  if (entry.type === "journal") return entry.name;
  if (entry.type !== "outcome" || entry.effect !== "journal") return "";
  return basename((entry.value as { path?: string } | undefined)?.path ?? "");
}

async function findingOn(shelf: Shelf, path: string, key: string | undefined, run: string): Promise<Finding> {
  if (!key) return { path, state: "invalid", fault: "the project has no signing key to check it against" };
  const checked = await checkInPlace(shelf, path, key);
  if ("fault" in checked) {
    return { path, state: checked.state === "incomplete" ? "incomplete" : "invalid", fault: checked.fault };
  }
  if (contextOf(checked).root_run !== run) return { path, state: "invalid", fault: "it is that of another run" };
  return { path, state: checked.state, fault: whatIsMissing(checked.inspection) || undefined };
}
