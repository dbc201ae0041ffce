/** Doing something under a journal of its own, which is closed however it ends. */

import { basename } from "node:path";
import { Failure } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { Interrupted } from "../../eval/tasks/cancellation.ts";
import { asFailure } from "../../eval/tasks/faults.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { systemReason } from "../../project/reading.ts";
import type { Bridge } from "../bridge.ts";
import { ifDiskFull, stoppingIfDiskFault } from "../disk_fault.ts";
import { isDenial } from "../policy/decision.ts";
import { callerOf } from "../principal.ts";
import { duration, type Events, type Reason, type Settings } from "./events.ts";
import { databaseArchive } from "./in_database.ts";
import { folderArchive } from "./in_folder.ts";
import { Journal } from "./journal.ts";
import { LostKey } from "./keys.ts";
import { ResumedJournal } from "./resumed.ts";
import { SignedJournal } from "./signed.ts";

/** The settings of a run of one step. A failed tool is never tried again, and loops do not delegate. */
const SINGLE_STEP: Readonly<Settings> = {
  max_iterations: 1,
  max_total_tokens: 100_000,
  max_output_tokens: 16_384,
  timeout: duration(300_000),
  tool_timeout: duration(30_000),
  max_concurrent_tools: 1,
  context_token_budget: 32_000,
  temperature: 0.3,
  max_delegation_depth: 0,
  delegation_depth: 0,
  delegation_chain: [],
  default_recovery: { Retry: { max_attempts: 0, base_delay: duration(0) } },
};

const LONGEST_REASON = 4000;
const NO_REFERENCE = { run_id: "", path: "", public_key: "" };

export interface JournalPurpose {
  readonly operation: string;
  readonly settings?: Partial<Settings>;
}

export function* journaled<T>(
  bridge: Bridge,
  cx: RunContext,
  { operation, settings }: JournalPurpose,
  body: (journal: Journal) => Task<T>,
): Task<T> {
  cx.check();
  const { id: agent_id, name: agent_name } = callerOf(cx);
  const { id: run, parentId: parent_run, rootId: root_run } = cx.run;
  const execution_context = { agent_name, operation, run, parent_run, root_run, chained: true } as const;
  const journal = open(bridge, cx, { agent_id, config: { ...SINGLE_STEP, ...settings }, execution_context });
  let result: T;
  try {
    result = yield* body(journal);
  } catch (thrown) {
    const failure = asFailure(stoppingIfDiskFault(cx, thrown));
    journal.reason = reasonFor(failure);
    cx.run.defer(journal.end());
    // One that arose in an agent's code, and so has a place, is not about this journal.
    if (failure instanceof Interrupted || failure.location || journal.reference === NO_REFERENCE) throw failure;
    const { path, public_key } = journal.reference;
    const hints = [failure.hint, `The journal is ${path}, with the public key ${public_key}`];
    failure.hint = hints.filter(Boolean).join("\n");
    throw failure;
  }
  const ended = journal.end();
  cx.run.defer(ended);
  yield* cx.awaitStep({ effect: "journal_end", perform: () => ended });
  return result;
}

export function reasonFor(failure: Failure): Reason {
  const message = failure.code === "cancelled" ? "caller cancelled" : shorten(failure.message, LONGEST_REASON);
  return isDenial(failure) ? { PolicyDenial: { reason: message } } : { Error: { message } };
}

/** A replay has the reference that its recording had, since a script can see it. */
function open(bridge: Bridge, cx: RunContext, started: Events["Started"]): Journal {
  const { offline } = bridge.project.switches;
  let signed: Journal | undefined;
  const reference = cx.step(
    { effect: "journal" },
    () => offline ? NO_REFERENCE : (signed = openSigned(bridge, started)).reference,
  );
  if (signed || offline || !cx.run.isStored) return signed ?? new Journal(started.agent_id, reference);
  const sequel = { ...started, execution_context: { ...started.execution_context!, resumes: reference.run_id } };
  const { handler } = cx.run;
  return new ResumedJournal(started.agent_id, reference, () => handler.isReplaying, () => {
    const journal = openSigned(bridge, sequel);
    handler.sequelOpened?.(basename(journal.reference.path));
    return journal;
  });
}

function openSigned(bridge: Bridge, started: Events["Started"]): Journal {
  const shared = bridge.store.isShared ? databaseArchive(bridge) : undefined;
  try {
    return new SignedJournal(shared ?? bridge.current(folderArchive), started, (text) => bridge.mask(text));
  } catch (thrown) {
    const message = `Required DSL audit initialization failed: ${systemReason(thrown)}`;
    const advice = thrown instanceof LostKey
      ? thrown.hint
      : "Journals are kept in .symbiont/governed, which only you may have access to";
    throw ifDiskFull(thrown, message) ?? new Failure("audit", message, `Nothing was sent or run. ${advice}`);
  }
}
