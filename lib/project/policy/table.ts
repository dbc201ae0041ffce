/** The matrix of a whole project: each of its tools against each of its agents. */

import { isError } from "../../base/diagnostic.ts";
import type { Project } from "../project.ts";
import { projectCode } from "./declared.ts";
import { appliesUnder, type Surface } from "./files.ts";
import { callersIn, type Standing, standingsOf } from "./matrix.ts";
import { type Problem, readPolicy } from "./policy.ts";
import { problemsOf, vocabularyOf } from "./review.ts";
import type { Rule } from "./rules.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface RulesInForce {
  readonly rules: Rule[];
  /** While there are any, every call is denied. */
  readonly errors: Problem[];
  /** Those that have rules of their own. */
  readonly surfaces: Surface[];
}

interface Table extends Omit<RulesInForce, "rules"> {
  readonly agents: readonly string[];
  readonly tools: readonly { name: string; description: string; standings: Standing[] }[];
}

export async function rulesOn(project: Project, vocabulary: Vocabulary, under?: Surface): Promise<RulesInForce> {
  const policy = await readPolicy(project);
  const applies = appliesUnder(under);
  return {
    rules: policy.rules.filter(applies),
    errors: problemsOf(project, policy, vocabulary).filter(applies).filter(isError),
    surfaces: [...new Set(policy.rules.flatMap(({ surface }) => surface ?? []))],
  };
}

export async function tableOf(
  project: Project,
  under?: Surface,
  isShown: (agent: string) => boolean = () => true,
): Promise<Table> {
  const code = projectCode(project);
  const vocabulary = vocabularyOf(project, code);
  const { rules, errors, surfaces } = await rulesOn(project, vocabulary, under);
  const callers = callersIn(code).filter(({ name }) => isShown(name));
  const columns = callers.map((caller) => standingsOf(caller, rules, vocabulary));
  const tools = vocabulary.requests.filter(({ tool }) => tool).map((request) => ({
    name: request.tool!.name,
    description: request.tool!.description,
    standings: columns.map((standingWith) => errors.length > 0 ? "never" : standingWith(request)),
  }));
  return { agents: callers.map(({ name }) => name), tools, errors, surfaces };
}
