/** Asking Cedar, and putting its answer into words. */

import type { EntityJson, TypeAndId } from "@cedar-policy/cedar-wasm";
import { listed, quote } from "../../base/text.ts";
import type { RunContext } from "../../eval/context.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import type { Bridge } from "../bridge.ts";
import type { Principal } from "../principal.ts";
import type { Attributes, Decision, Question, Rule } from "./decision.ts";
import { conclude } from "./denial.ts";
import { type Policy, readPolicy } from "./rules.ts";

export const DEFAULT_RESOURCE: TypeAndId = { type: "Resource", id: "default" };

export function agentAttributes({ name, capabilities }: Principal): Attributes {
  return { name, capabilities: [...capabilities] };
}

/** Throws a denial. */
export function* enforce(bridge: Bridge, cx: RunContext, question: Question): Task<Decision> {
  return conclude(bridge, yield* consult(bridge, cx, question));
}

/** The policy is today's, even in a replay or in a run that began before it was edited. */
export function* consult(bridge: Bridge, cx: RunContext, question: Question): Task<Decision> {
  const policy = yield* wait(bridge.current(readPolicy));
  return cx.step({ effect: "decision", unrecorded: true }, () => decide(policy, question));
}

export function decide(policy: Policy, question: Question): Decision {
  const deny = (cause: string, rules: readonly Rule[] = [], remedy?: string) => ({
    question,
    allowed: false,
    cause,
    rules,
    remedy,
  });
  if (policy.faults.length > 0) return deny(`the policy cannot be used: ${policy.faults[0]}`);
  const { matched, failed, refusal } = evaluate(policy, question);
  if (refusal) return deny(`Cedar cannot take the request: ${refusal}`);

  const places = (rules: readonly Rule[]) => listed(rules.map(({ place }) => place), "and");
  const forbids = matched.filter(({ effect }) => effect === "forbid");
  if (forbids.length > 0) return deny(`it is forbidden by ${places(forbids)}`, forbids);
  // Cedar leaves out a rule that fails, which for a forbid would mean allowing.
  const [brokenForbid, brokenPermit] = ["forbid", "permit"].map((effect) =>
    failed.find(({ rule }) => rule.effect === effect)
  );
  if (brokenForbid) {
    return deny(`the forbid at ${brokenForbid.rule.place} cannot be evaluated: ${brokenForbid.error}`, [
      brokenForbid.rule,
    ]);
  }
  if (matched.length > 0) {
    return { question, allowed: true, cause: `it is permitted by ${places(matched)}`, rules: matched };
  }
  if (question.free) return { question, allowed: true, cause: "no rule forbids it", rules: [] };
  const note = brokenPermit
    ? ` (the permit at ${brokenPermit.rule.place} cannot be evaluated: ${brokenPermit.error})`
    : "";
  return deny(`no rule permits it${note}`, [], brokenPermit ? undefined : narrowestPermit(question));
}

interface Evaluation {
  readonly matched: readonly Rule[];
  readonly failed: readonly { readonly rule: Rule; readonly error: string }[];
  readonly refusal?: string;
}

function evaluate({ cedar, rules }: Policy, { principal, encodings, context }: Question): Evaluation {
  const matched = new Set<Rule>();
  const failed: Evaluation["failed"][number][] = [];
  const caller: EntityJson = {
    uid: { type: "Agent", id: principal.id },
    attrs: agentAttributes(principal),
    parents: [],
  };
  for (const { action, resource, attributes } of cedar ? encodings : []) {
    const answer = cedar!.isAuthorized({
      principal: caller.uid,
      action,
      resource,
      context,
      entities: [caller, { uid: resource, attrs: attributes, parents: [] }],
      policies: { staticPolicies: Object.fromEntries(rules.map(({ text }, i) => [i, text])) },
    });
    if (answer.type === "failure") return { matched: [], failed, refusal: answer.errors[0].message };
    const { reason, errors } = answer.response.diagnostics;
    for (const id of reason) matched.add(rules[Number(id)]);
    failed.push(...errors.map(({ policyId, error }) => ({ rule: rules[Number(policyId)], error: error.message })));
  }
  return { matched: rules.filter((rule) => matched.has(rule)), failed };
}

/** Cedar's strings have the same escapes as the language's. */
export function showEntity({ type, id }: TypeAndId): string {
  return `${type}::${quote(id)}`;
}

/** Agents are matched by name, since an id lasts only as long as its session. */
function narrowestPermit({ principal, encodings: [{ action, resource, attributes }] }: Question): string {
  const conditions = [`principal.name == ${quote(principal.name)}`];
  if (resource.type === "Agent") conditions.push(`resource.name == ${quote(attributes.name as string)}`);
  return `permit (principal, action == ${showEntity(action)}, resource) when { ${conditions.join(" && ")} };`;
}
