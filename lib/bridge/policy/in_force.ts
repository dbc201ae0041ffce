/** The policy as it applies to a run: read, checked against what the project has, and ready to be asked. */

import { isError } from "../../base/diagnostic.ts";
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

export interface Checked {
  readonly policy: Policy;
  readonly problems: readonly Problem[];
  readonly vocabulary?: Vocabulary;
}

/** It is today's, even in a replay or in a run that began before it was edited. */
export function* policyInForce(bridge: Bridge, cx: RunContext): Task<InForce> {
  const { policy: { cedar, rules }, problems, vocabulary } = yield* checkedPolicy(bridge, cx.definitions);
  const surfaces = surfacesOf(bridge.project, cx);
  const applies = ({ surface }: { surface?: Surface }) => !surface || surfaces.includes(surface);
  return bridge.kept(newCache).bySurfaces.getOrInsert(problems, new Map()).getOrInsertComputed(surfaces.join(), () => {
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
  return `${place}${message}${hint ? `. ${hint}` : ""}`;
}

interface Cache {
  /** Of the project, as the bridge last read it. */
  reading?: object;
  policy?: Policy;
  tools?: readonly ToolSummary[];
  /** The project's source files. They are read only for a rule that the session cannot account for. */
  code?: readonly Code[];
  hadError?: boolean;
  checked: WeakMap<Definitions, Checked>;
  readonly bySurfaces: WeakMap<readonly Problem[], Map<string, InForce>>;
}

function newCache(): Cache {
  return { checked: new WeakMap(), bySurfaces: new WeakMap() };
}

function newReading(): object {
  return {};
}

/** A rule is parsed only when its file changes, and checked only when something that it could name does. */
export function* checkedPolicy(bridge: Bridge, definitions: Definitions): Task<Checked> {
  const { project } = bridge;
  const cache = bridge.kept(newCache);
  const reading = bridge.current(newReading);
  if (cache.reading !== reading) {
    const policy = yield* wait(readPolicy(project, cache.policy));
    const tools = policy.rules.length > 0 ? bridge.current(indexTools) : [];
    // An error may have been mended in a source file.
    if (cache.hadError || policy !== cache.policy || textOf(tools) !== textOf(cache.tools)) {
      Object.assign(cache, { checked: new WeakMap(), code: undefined, hadError: false });
    }
    Object.assign(cache, { reading, policy, tools });
  }
  return cache.checked.getOrInsertComputed(definitions, () => {
    const { policy, tools } = cache as Required<Cache>;
    const against = (code: readonly Code[]): Checked => {
      const vocabulary = new Vocabulary(project.config, tools, declaredIn(code));
      return {
        policy,
        vocabulary,
        problems: [...policy.problems, ...checkRules(policy.rules, vocabulary), ...idleLabels(project)],
      };
    };
    if (policy.rules.length === 0) return { policy, problems: policy.problems };
    const loaded = against(codeOf(definitions));
    const checked = loaded.problems.length === policy.problems.length
      ? loaded
      : against([...cache.code ??= projectCode(project), ...codeOf(definitions)]);
    cache.hadError ||= checked.problems.some(isError);
    return checked;
  });
}

function textOf(tools: readonly ToolSummary[] | undefined): string | undefined {
  return JSON.stringify(tools, (_key, value) => typeof value === "bigint" ? String(value) : value);
}

export function codeOf({ agents, functions, types }: Definitions): Code[] {
  return [
    ...[...agents.toMap().values(), ...types.toMap().values()].map(({ source, node }) => ({ source, items: [node] })),
    ...functions.toMap().values().map(({ procedure: { source }, node }) => ({ source, items: [node] })),
  ];
}
