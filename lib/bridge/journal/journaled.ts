/** Doing something under a journal of its own, which is closed however it ends. */

import { Failure } from "../../base/diagnostic.ts";
import { shorten } from "../../base/text.ts";
import { type RunContext, type Task, wait } from "../../eval/context.ts";
import { asFailure } from "../../eval/failures.ts";
import { systemReason } from "../../project/reading.ts";
import type { Bridge } from "../bridge.ts";
import { isDenial } from "../effect.ts";
import { readEnvironment } from "../environment.ts";
import { callerOf } from "../principal.ts";
import { duration, type Reason, type Settings } from "./events.ts";
import { Journal } from "./journal.ts";
import { openSigner } from "./keys.ts";
import { SignedJournal } from "./signed.ts";

/** The settings of a run of one step. A failed tool is never tried again, and loops do not delegate. */
export const SINGLE_STEP: Readonly<Settings> = {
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

export interface Run {
  readonly operation: string;
  readonly settings?: Partial<Settings>;
}

export function* journaled<T>(bridge: Bridge, cx: RunContext, run: Run, body: (journal: Journal) => Task<T>): Task<T> {
  cx.check();
  const { id, name } = callerOf(cx);
  const journal = open(bridge, cx, id);
  let result: T;
  try {
    const execution_context = { agent_name: name, operation: run.operation };
    journal.record({ Started: { agent_id: id, config: { ...SINGLE_STEP, ...run.settings }, execution_context } });
    result = yield* body(journal);
  } catch (thrown) {
    const failure = asFailure(thrown);
    journal.reason = reasonFor(failure);
    bridge.background.add(journal.end());
    // One that arose in an agent's code, and so has a place, is not about this journal.
    if (failure.code === "cancelled" || failure.location || journal.reference === NO_REFERENCE) throw failure;
    const { path, public_key } = journal.reference;
    const hints = [failure.hint, `The journal is ${path}, with the public key ${public_key}`];
    failure.hint = hints.filter(Boolean).join("\n");
    throw failure;
  }
  const ended = journal.end();
  bridge.background.add(ended);
  // Which of two runs reaches the disk first can decide a race.
  yield* cx.handler.async(cx, { effect: "journal_end" }, () => wait(ended));
  return result;
}

export function reasonFor(failure: Failure): Reason {
  const message = failure.code === "cancelled" ? "caller cancelled" : shorten(failure.message, LONGEST_REASON);
  return isDenial(failure) ? { PolicyDenial: { reason: message } } : { Error: { message } };
}

/** A replay has the reference that its recording had, since a script can see it. */
function open(bridge: Bridge, cx: RunContext, agentId: string): Journal {
  let signed: Journal | undefined;
  const reference = cx.handler.sync(
    cx,
    { effect: "journal" },
    () => cx.handler.offline ? NO_REFERENCE : (signed = openSigned(bridge, agentId)).reference,
  );
  return signed ?? new Journal(agentId, reference);
}

function openSigned(bridge: Bridge, agentId: string): Journal {
  const { mask } = bridge.current(readEnvironment);
  try {
    return new SignedJournal(bridge.current(openSigner), agentId, mask);
  } catch (thrown) {
    const hint = "Nothing was sent or run. Journals are kept in .symbiont/governed, which only you may have access to";
    throw new Failure("audit", `Required DSL audit initialization failed: ${systemReason(thrown)}`, hint);
  }
}
