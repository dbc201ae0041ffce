/** Putting the decisions of stored runs to today's policy. Each is asked alone, as its run stood at that moment. */

import { isError, messageOf, throwIfAny } from "../../base/diagnostic.ts";
import { readEnvironment } from "../../bridge/environment.ts";
import { historyIn, type Outcome, pathOf } from "../../bridge/handlers/durable/history.ts";
import type { KnownSecrets } from "../../bridge/known_secrets.ts";
import { decide } from "../../bridge/policy/decide.ts";
import type { Question } from "../../bridge/policy/decision.ts";
import { Evaluator } from "../../bridge/policy/evaluator.ts";
import { type Advice, adviceOn } from "../../bridge/policy/gate.ts";
import type { InForce } from "../../bridge/policy/in_force.ts";
import { type KeptQuestion, ledgerIn, questionIn } from "../../bridge/policy/kept.ts";
import { withSecrets, withStandIns } from "../../bridge/store/references.ts";
import type { Runs, RunSummary, StoredRun } from "../../bridge/store/store.ts";
import { writeJson } from "../../eval/json_write.ts";
import { UNMETERED } from "../../eval/meter.ts";
import { type Encoding, guardedEncodings, messageEncodings, toolEncodings } from "../../project/policy/actions.ts";
import { appliesUnder, type Surface } from "../../project/policy/files.ts";
import { readPolicy } from "../../project/policy/policy.ts";
import { problemsOf, vocabularyOf } from "../../project/policy/review.ts";
import type { WrittenRule } from "../../project/policy/rules.ts";
import { openProject, type Project } from "../../project/project.ts";
import { indexTools, type ToolSummary } from "../../project/tool_index.ts";
import type { Start } from "./work.ts";

const ALL = 2 ** 31 - 1;
const MOST_EXAMPLES = 3;

const SURFACES: Readonly<Partial<Record<RunSummary["kind"], Surface>>> = { run: "run", delivery: "http-input" };

export interface Ruling {
  readonly verdict: "allowed" | "needs_approval" | "denied";
  /** Completes "because …". */
  readonly cause: string;
  /** Those that decided, or the one that nearly did. */
  readonly rules: readonly WrittenRule[];
}

/** The decisions on one caller's action that change in the same way, and by the same rules. */
export interface Change {
  readonly principal: string;
  /** Completes "may …". */
  readonly action: string;
  readonly before: Ruling;
  readonly now: Ruling;
  decisions: number;
  /** Their ids, newest first. */
  readonly runs: string[];
  /** Each from another run. `request` is JSON. */
  readonly examples: { readonly run: string; readonly request: string }[];
}

export interface PolicyDiff {
  runs: number;
  /** Those that were judged. */
  decisions: number;
  /** The most frequent first. */
  changes: Change[];
  /** The ids of the runs that have a decision which could not be judged, by the reason. */
  readonly unjudged: Map<string, string[]>;
}

/** Throws if today's policy cannot be used. */
export async function diffPolicy(
  project: Project,
  runs: Runs,
  onProgress: (runs: number) => void,
): Promise<PolicyDiff> {
  const comparison = new Comparison(project);
  await comparison.policyUnder(undefined);
  // In one go, since a page that began at a run which is pruned meanwhile would be empty.
  for (const { id } of await runs.list({ limit: ALL })) {
    const [run, batches] = await Promise.all([runs.get(id), runs.stepsOf(id)]);
    if (run) await comparison.add(run, batches);
    onProgress(comparison.diff.runs);
  }
  return { ...comparison.diff, changes: [...comparison.changes.values()].sort((a, b) => b.decisions - a.decisions) };
}

interface CurrentPolicy extends InForce {
  readonly tools: ReadonlyMap<string, ToolSummary>;
}

type Policies = (surface?: Surface) => CurrentPolicy;

class Comparison {
  readonly diff: Omit<PolicyDiff, "changes"> = { runs: 0, decisions: 0, unjudged: new Map() };
  readonly changes = new Map<string, Change>();
  readonly #policies = new Map<string | undefined, Promise<Policies>>();
  readonly #known: KnownSecrets;

  constructor(readonly project: Project) {
    this.#known = readEnvironment(project).known;
  }

  /** A run has the configuration file that it was started with, unless one is named now. */
  policyUnder(config: string | undefined): Promise<Policies> {
    const { project } = this;
    const own = project.configName === undefined ? config : undefined;
    return this.#policies.getOrInsertComputed(
      own,
      async () => await policiesOf(own === undefined ? project : await openProject(project.root, own)),
    );
  }

  async add(run: StoredRun, batches: readonly string[]): Promise<void> {
    this.diff.runs++;
    const secrets = withStandIns(this.#known, [run.start, ...batches], []);
    try {
      const policies = await this.policyUnder(withSecrets<Start>(run.start, secrets).config);
      this.#judge(run, policies(SURFACES[run.kind]), batches, secrets);
    } catch (thrown) {
      this.#leaveOut(run, secrets.mask(messageOf(thrown)));
    }
  }

  #leaveOut({ id }: StoredRun, reason: string): void {
    const runs = this.diff.unjudged.getOrInsert(reason, []);
    if (runs.at(-1) !== id) runs.push(id);
  }

  #judge(run: StoredRun, policy: CurrentPolicy, batches: readonly string[], secrets: KnownSecrets): void {
    /** The tasks whose latest decision has changed. */
    const changed = new Set<string>();
    for (const [step, { outcome }] of historyIn(batches, secrets).steps) {
      if (outcome?.effect !== "decision") continue;
      if (!outcome.request || outcome.error) {
        this.#leaveOut(run, whyUnjudged(outcome));
        continue;
      }
      const [kept, task] = [outcome.request as KeptQuestion, pathOf(step)];
      // A call that a person approved was decided twice, and counts once.
      if (changed.delete(task) && kept.isApproved) continue;
      if (!kept.isApproved) this.diff.decisions++;
      const question = questionIn(kept, encodingsOf(kept, policy));
      const before = rulingOf(outcome.value as Advice | null, secrets);
      const now = rulingOf(adviceToday(policy, question, kept), secrets);
      if (before.verdict === now.verdict || (kept.isApproved && isStale(outcome.value as Advice))) continue;
      changed.add(task);
      this.#note(run.id, question, before, now, secrets);
    }
  }

  #note(run: string, question: Question, before: Ruling, now: Ruling, { mask }: KnownSecrets): void {
    const [principal, action] = [question.principal.name, mask(actionOf(question))];
    const rules = [before.rules.map(({ text }) => text), now.rules.map(({ place }) => place)];
    const change = this.changes.getOrInsert(
      JSON.stringify([principal, action, before.verdict, now.verdict, rules]),
      { principal, action, before, now, decisions: 0, runs: [], examples: [] },
    );
    change.decisions++;
    if (change.runs.at(-1) === run) return;
    change.runs.push(run);
    if (change.examples.length < MOST_EXAMPLES) change.examples.push({ run, request: mask(requestOf(question)) });
  }
}

function whyUnjudged({ error, isLarge }: Outcome): string {
  if (error) return "A decision was not reached at the time";
  const cause = isLarge ? "A request was too large to store" : "An earlier release did not store what policy was asked";
  return `${cause}. To try such a run on today's policy, export it and replay it`;
}

/** Today's rules know a tool by the action that today's manifest names. A message's have code, which is not stored. */
function encodingsOf({ encodings, recipient, call }: KeptQuestion, { tools }: CurrentPolicy): readonly Encoding[] {
  if (typeof encodings === "string") return guardedEncodings(encodings);
  if (recipient) return messageEncodings(recipient.name);
  const tool = call && tools.get(call.name);
  return tool ? toolEncodings(tool.name, tool.cedar) : encodings;
}

async function policiesOf(project: Project): Promise<Policies> {
  const [policy, vocabulary] = [await readPolicy(project), vocabularyOf(project)];
  // Such a policy denies everything, which is no answer to what an edit would change.
  throwIfAny(problemsOf(project, policy, vocabulary).filter(isError));
  const bySurface = new Map<Surface | undefined, CurrentPolicy>();
  const tools = new Map(indexTools(project).map((tool) => [tool.name, tool]));
  return (surface) =>
    bySurface.getOrInsertComputed(surface, () => {
      const rules = policy.rules.filter(appliesUnder(surface));
      return { tools, evaluator: policy.cedar && new Evaluator(policy.cedar, rules, vocabulary) };
    });
}

function adviceToday(policy: InForce, question: Question, kept: KeptQuestion): Advice {
  const ledger = ledgerIn(kept);
  return kept.isApproved
    ? { decision: decide(policy, question, ledger, true) }
    : adviceOn(policy, question, ledger, () => true);
}

/** No rule was asked: the manifest had changed while the person thought. */
function isStale({ decision }: Advice): boolean {
  return decision.isApproved === undefined;
}

/** Null is stored where there was no policy to ask. */
function rulingOf(advice: Advice | null, { mask }: KnownSecrets): Ruling {
  if (!advice) return { verdict: "allowed", cause: "no rule forbids it", rules: [] };
  const { decision: { allowed, cause, rules }, needsApproval } = advice;
  return {
    verdict: needsApproval ? "needs_approval" : allowed ? "allowed" : "denied",
    cause: mask(needsApproval ?? cause),
    rules: rules.map(({ id, place, effect, text }) => ({ id, place, effect, text: mask(text) })),
  };
}

/** Without the path or the address, of which there is no end. */
function actionOf({ description, encodings: [{ uid }] }: Question): string {
  const general: Record<string, string> = { write: "write a file", http: "make an HTTP request" };
  return Object.hasOwn(general, uid.id) ? general[uid.id] : description;
}

function requestOf({ call, context }: Question): string {
  return call ? writeJson(call.args, UNMETERED) : JSON.stringify(context);
}
