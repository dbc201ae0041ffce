/** Executing a stored run in this process, with its history in a list. */

import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { Source } from "../../lib/base/source.ts";
import type { Settling } from "../../lib/bridge/handlers/durable/durable.ts";
import { type Entry, History } from "../../lib/bridge/handlers/durable/history.ts";
import { StepLog } from "../../lib/bridge/handlers/durable/log.ts";
import { processMachine } from "../../lib/bridge/machine.ts";
import type { Project } from "../../lib/project/project.ts";
import { execute } from "../../lib/session/stored/execution.ts";
import { fileJob, type Work } from "../../lib/session/stored/work.ts";
import { Workspace } from "../../lib/session/workspace.ts";
import { parse } from "../../lib/syntax/parse.ts";

const LONG_SLEEP_MS = 20;

interface Subject {
  readonly project: Project;
  readonly text: string;
  /** A delivery gives up its turn while it computes. */
  readonly kind: Work["kind"];
}

/** Executes it once, from a history. `act` is an effect that is not safe to repeat, and never gives the same twice. */
export async function executeFrom({ project, text, kind }: Subject, past: readonly Entry[], settling?: Settling) {
  const [added, acts] = [[] as Entry[], { count: 0 }];
  const act = () => pause(acts.count++ * 3 % 5, crypto.randomUUID());
  const workspace = new Workspace({ project, machine: processMachine(), writeLine() {}, hostFunctions: { act } });
  const log = new StepLog({
    append: (entries) => Promise.resolve(added.push(...JSON.parse(entries)) > 0),
    secrets: () => workspace.bridge.secrets,
  });
  const { halt, result } = await execute(workspace, {
    id: "run",
    work: { kind } as Work,
    job: fileJob(workspace, { main: parse(new Source("a.symbi", text)), needed: [] }, { kind: "run" }),
    history: new History(past),
    log,
    settling,
    longSleep: LONG_SLEEP_MS,
  });
  await log.drain();

  assert(halt?.status !== "interrupted", halt?.status === "interrupted" ? halt.reason.message : "");
  const { steps } = new History(past);
  const taken = added.filter((entry) => entry.type === "intent" || entry.type === "outcome");
  assert.deepEqual(taken.filter(({ step }) => steps.get(step)?.outcome), [], "A finished step was taken again");
  if (!settling) assert.deepEqual(taken.filter(({ step }) => steps.get(step)?.intent?.unsafe), []);
  assert.equal(acts.count, taken.filter(({ type, effect }) => type === "intent" && effect === "host").length);
  if (!halt && result.failure) throw result.failure;
  return {
    halt,
    history: [...past, ...added],
    acts: acts.count,
    result: result.failure ? undefined : result.value.json,
  };
}

/** Resumes it for as long as it is parked or in doubt. */
export async function finish(subject: Subject, past: readonly Entry[], settling: Settling, seen = new Set<string>()) {
  let last = await executeFrom(subject, past);
  for (let halt; (halt = last.halt);) {
    seen.add(halt.status);
    if (halt.status === "waiting") await pause(halt.due! - Date.now());
    last = await executeFrom(subject, last.history, halt.status === "in_doubt" ? settling : undefined);
  }
  const again = await executeFrom(subject, last.history);
  assert.deepEqual([again.result, again.acts, again.halt], [last.result, 0, undefined]);
  for (const { type } of last.history) seen.add(type);
  return { history: last.history, result: JSON.parse(last.result!) };
}
