/** The policy as it applies to a run: read, checked against what the project has, and ready to be asked. */

import { isError, withHint } from "../../base/diagnostic.ts";
import { renderLocation } from "../../base/render.ts";
import type { RunContext } from "../../eval/context.ts";
import type { Definitions } from "../../eval/definitions.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { checkRules } from "../../project/policy/check.ts";
import { type Code, declaredIn, projectCode } from "../../project/policy/declared.ts";
import type { Surface } from "../../project/policy/files.ts";
import { idleLabels } from "../../project/policy/labels.ts";
import { type Policy, type Problem, readPolicy } from "../../project/policy/policy.ts";
import { Vocabulary } from "../../project/policy/vocabulary.ts";
import type { Project } from "../../project/project.ts";
import { indexTools, type ToolSummary } from "../../project/tool_index.ts";
import type { Bridge } from "../bridge.ts";
import { Evaluator } from "./evaluator.ts";

export interface InForce {
  /** Absent if there is no rule. */
  readonly evaluator?: Evaluator;
  /** While there is one, everything is denied. */
  readonly fault?: string;
}

interface Checked {
  readonly policy: Policy;
  readonly problems: readonly Problem[];
  readonly vocabulary?: Vocabulary;
}

/** It is today's, even in a replay or in a run that began before it was edited. */
export function* policyInForce(bridge: Bridge, cx: RunContext): Task<InForce> {
  const checked = yield* checkedPolicy(bridge, cx.definitions);
  const { policy: { cedar, rules }, problems, vocabulary } = checked;
  const surfaces = surfacesOf(bridge.project, cx);
  const applies = ({ surface }: { surface?: Surface }) => !surface || surfaces.includes(surface);
  return bridge.kept(newCache).inForce.getOrInsert(checked, new Map()).getOrInsertComputed(surfaces.join(), () => {
    const fault = problems.filter(applies).find(isError);
    return fault ? { fault: describeProblem(fault) } : {
      evaluator: vocabulary && new Evaluator(cedar!, rules.filter(applies), vocabulary),
    };
  });
}

function surfacesOf({ switches }: Project, cx: RunContext): Surface[] {
  return [...switches.running ? ["run" as const] : [], ...cx.run.ledger.isDelivery ? ["http-input" as const] : []];
}

/** On one line, with its place. */
export function describeProblem({ message, hint, location, file }: Problem): string {
  const place = location && !message.includes(file) ? `${renderLocation(location)}: ` : "";
  return place + withHint({ message, hint });
}

/** A rule is parsed only when its file changes, and checked only when something that it could name does. */
class PolicyCache {
  readonly inForce = new WeakMap<Checked, Map<string, InForce>>();
  /** Stands for the project as the bridge last read it. */
  #reading?: object;
  #policy?: Policy;
  #tools: readonly ToolSummary[] = [];
  /** The project's source files. They are read only for a rule that the session cannot account for. */
  #code?: readonly Code[];
  #hadError = false;
  #checked = new WeakMap<Definitions, Checked>();

  *checked(bridge: Bridge, definitions: Definitions): Task<Checked> {
    const reading = bridge.current(newReading);
    if (this.#reading !== reading) {
      const policy = yield* wait(readPolicy(bridge.project, this.#policy));
      this.#adopt(policy, policy.rules.length > 0 ? bridge.current(indexTools) : []);
      this.#reading = reading;
    }
    return this.#checked.getOrInsertComputed(definitions, () => this.#check(bridge.project, codeOf(definitions)));
  }

  #adopt(policy: Policy, tools: readonly ToolSummary[]): void {
    // An error may have been mended in a source file.
    if (!this.#hadError && policy === this.#policy && textOf(tools) === textOf(this.#tools)) return;
    [this.#policy, this.#tools] = [policy, tools];
    [this.#checked, this.#code, this.#hadError] = [new WeakMap(), undefined, false];
  }

  #check(project: Project, loaded: readonly Code[]): Checked {
    const policy = this.#policy!;
    if (policy.rules.length === 0) return { policy, problems: policy.problems };
    const against = (code: readonly Code[]) => {
      const vocabulary = new Vocabulary(project.config, this.#tools, declaredIn(code));
      return { vocabulary, found: checkRules(policy.rules, vocabulary) };
    };
    const first = against(loaded);
    const { vocabulary, found } = first.found.length === 0
      ? first
      : against([...this.#code ??= projectCode(project), ...loaded]);
    const problems = [...policy.problems, ...found, ...idleLabels(project)];
    this.#hadError ||= problems.some(isError);
    return { policy, vocabulary, problems };
  }
}

function newCache(): PolicyCache {
  return new PolicyCache();
}

function newReading(): object {
  return {};
}

export function checkedPolicy(bridge: Bridge, definitions: Definitions): Task<Checked> {
  return bridge.kept(newCache).checked(bridge, definitions);
}

function textOf(tools: readonly ToolSummary[]): string {
  return JSON.stringify(tools, (_key, value) => typeof value === "bigint" ? String(value) : value);
}

export function codeOf({ agents, functions, types }: Definitions): Code[] {
  return [
    ...[...agents.toMap().values(), ...types.toMap().values()].map(({ source, node }) => ({ source, items: [node] })),
    ...functions.toMap().values().map(({ procedure: { source }, node }) => ({ source, items: [node] })),
  ];
}
