/**
 * An agent's own `policy` blocks. They only narrow: every block must pass, a matching deny wins, and a block with any
 * allow needs one that matches. Whatever cannot be evaluated counts against the effect.
 */

import { needsCell, type Procedure } from "../../analysis/bindings.ts";
import { comparisonsIn } from "../../analysis/operands.ts";
import { readRequirement, type Selector, selectorsOf } from "../../analysis/rules.ts";
import { howToWaive, isWaived, waiverName, type Waivers } from "../../analysis/safeguards.ts";
import { Failure } from "../../base/diagnostic.ts";
import { renderLocation } from "../../base/render.ts";
import { encloses } from "../../base/source.ts";
import { cite, listed } from "../../base/text.ts";
import { Closure } from "../../eval/callables.ts";
import { startCall } from "../../eval/calls.ts";
import type { RunContext } from "../../eval/context.ts";
import { deepCopy } from "../../eval/copy.ts";
import { type AgentDefinition, Cell } from "../../eval/definitions.ts";
import { ScriptMap } from "../../eval/map.ts";
import { asFailure, isUncatchable } from "../../eval/tasks/faults.ts";
import { settled, type Task } from "../../eval/tasks/task.ts";
import { describe, type Value } from "../../eval/values.ts";
import type { WrittenRule } from "../../project/policy/rules.ts";
import { waiversOf } from "../../project/project.ts";
import type * as tree from "../../syntax/tree.ts";
import type { Bridge } from "../bridge.ts";
import { callerOf } from "../principal.ts";
import type { Decision } from "./decision.ts";
import { canEscalate, conclude } from "./denial.ts";
import { idleDeny } from "./idle.ts";
import { faultOf, operandNamed, type PolicyAction, selects, type Truth } from "./operands.ts";

interface Objection {
  readonly cause: string;
  readonly rules: readonly tree.Rule[];
}

/** Throws if the calling agent's own rules object. With no action, only the conditions of `require` are checked. */
export function* checkRules(bridge: Bridge, cx: RunContext, action?: () => PolicyAction): Task<void> {
  if (!cx.agent?.policies.length || cx.isGuard) return;
  const denial = yield* objectionTo(bridge, cx, action?.());
  if (denial) conclude(bridge, denial);
}

/** As `checkRules`, for a call that a person can approve. If only that would satisfy the rules, it gives the reason. */
export function* checkRulesOrAsk(
  bridge: Bridge,
  cx: RunContext,
  action: (isApproved: boolean) => PolicyAction,
): Task<string | undefined> {
  if (!cx.agent?.policies.length) return undefined;
  const denial = yield* objectionTo(bridge, cx, action(false));
  if (!denial) return undefined;
  const asking = denial.rules.find(({ text }) => text.includes("has_human_approval"));
  const standing = asking && canEscalate(cx) ? yield* objectionTo(bridge, cx, action(true)) : denial;
  if (standing) conclude(bridge, standing);
  return `it needs approval under ${asking!.place}`;
}

function* objectionTo(bridge: Bridge, cx: RunContext, action?: PolicyAction): Task<Decision | undefined> {
  const agent = cx.agent!;
  const placeOf = (span: tree.Rule | tree.Policy) => renderLocation({ source: agent.source, span });
  const written = (rule: tree.Rule): WrittenRule => ({
    place: placeOf(rule),
    effect: rule.effect === "allow" ? "permit" : "forbid",
    text: agent.source.slice(rule),
  });
  const judge = new RuleEvaluator(cx, agent, waiversOf(bridge.project), action);
  const idle = action && (yield* idleDeny(bridge, cx));
  for (const policy of agent.policies) {
    const objection = idle
      ? {
        cause: `the deny at ${placeOf(idle.rule)} can match nothing: ${idle.reason}${
          idle.remedy ? `. ${idle.remedy}` : ""
        }`,
        rules: [idle.rule],
      }
      : yield* judge.objection(policy, placeOf);
    if (!objection) continue;
    const question = { principal: callerOf(cx), description: action?.description ?? "run", encodings: [], context: {} };
    const rules = objection.rules.map(written);
    return { question, allowed: false, cause: objection.cause, rules };
  }
  return undefined;
}

class RuleEvaluator {
  constructor(
    readonly cx: RunContext,
    readonly agent: AgentDefinition,
    readonly waivers: Waivers,
    readonly action?: PolicyAction,
  ) {}

  *objection(policy: tree.Policy, placeOf: (node: tree.Rule | tree.Policy) => string): Task<Objection | undefined> {
    const { action } = this;
    for (const rule of policy.rules) {
      const applies = rule.effect === "deny"
        ? yield* this.#matches(rule)
        : rule.effect === "require" && !action?.trusted
        ? yield* this.#isUnmet(rule)
        : false;
      if (applies === false) continue;
      const verb = rule.effect === "deny" ? "denies it" : "is not met";
      return {
        cause: `the ${rule.effect} at ${placeOf(rule)} ${applies === true ? verb : `cannot be evaluated: ${applies}`}`,
        rules: [rule],
      };
    }
    const allows = policy.rules.filter(({ effect }) => effect === "allow");
    if (!action || action.trusted || action.needsNoAllow || allows.length === 0) return undefined;
    const faults: string[] = [];
    for (const rule of allows) {
      const matches = yield* this.#matches(rule);
      if (matches === true) return undefined;
      if (matches) faults.push(`the one at ${placeOf(rule)} cannot be evaluated: ${matches}`);
    }
    const note = faults.length > 0 ? ` (${listed(faults, "and")})` : "";
    return {
      cause: `no allow of the policy ${cite(policy.name.text)} at ${placeOf(policy)} matches${note}`,
      rules: allows,
    };
  }

  *#matches(rule: tree.Rule): Task<Truth> {
    const { action } = this;
    for (const selector of selectorsOf(rule.subject) ?? []) {
      const fits = action !== undefined && selects(rule, selector, action);
      if (fits === false) continue;
      if (fits !== true) return fits;
      // Words after a rule cannot be checked, so they must never widen rights.
      if (rule.qualifiers.length > 0) return rule.effect === "deny";
      const truth = rule.guard ? yield* this.#evaluate(rule.guard, { rule, selector }) : true;
      if (truth !== false) return truth;
    }
    return false;
  }

  *#isUnmet(rule: tree.Rule): Task<Truth> {
    const { conditions } = readRequirement(rule);
    const applies = rule.guard && conditions.length > 0 ? yield* this.#evaluate(rule.guard) : true;
    if (applies !== true) return applies;
    for (const condition of conditions) {
      const truth = yield* this.#evaluate(condition, undefined, (failure) => this.#unenforced(condition, failure));
      if (truth !== true) return truth === false || truth;
    }
    return false;
  }

  /** A condition that needs a name which nothing defines cannot be enforced. A misspelling is not waived. */
  #unenforced(condition: tree.Expression, { code, message, hint, location }: Failure): Truth {
    const { cx, agent: { source, handle }, waivers } = this;
    const isItsOwn = location?.source === source && encloses(condition, location.span);
    if (code !== "undefined" || hint || !isItsOwn) return message;
    const name = waiverName("require", source, condition);
    if (!isWaived(waivers, name)) return `${message}. ${howToWaive(waivers, [name])}`;
    if (!this.action && !waivers.waived?.includes(name)) {
      cx.warn(`Not enforced for agent ${cite(handle.name)}: require: ${source.slice(condition)}`);
    }
    return true;
  }

  /** On copies of its own, so that neither the body nor another guard can change what it sees. */
  *#evaluate(
    guard: tree.Expression,
    match?: { rule: tree.Rule; selector: Selector },
    ifFailed = ({ message }: Failure): Truth => message,
  ): Task<Truth> {
    const cx = this.cx.forGuard();
    const procedure = this.agent.guards.get(guard)!;
    try {
      for (const comparison of match ? comparisonsIn(guard) : []) {
        const fault = faultOf(comparison, match!.rule, match!.selector, this.action!);
        if (fault) return fault;
      }
      const names = procedure.parameters.map(({ name }) => name.text);
      const args = procedure.parameters.map(({ name }) =>
        isRead(name, procedure) ? deepCopy(this.#valueOf(name.text, match?.selector), cx) : null
      );
      const closure = new Closure(cx.linker.routine(procedure), this.#inputs(procedure, cx));
      const value = yield* settled(startCall(cx, this.cx.depth + 1, closure, args, names));
      return typeof value === "boolean" ? value : `it gives ${describe(value)}, not a boolean`;
    } catch (thrown) {
      const failure = asFailure(thrown);
      if (isUncatchable(failure)) throw failure;
      return ifFailed(failure);
    }
  }

  /** The agent's arguments, as they were when its run began. */
  #inputs({ captures }: Procedure, cx: RunContext): (Value | Cell)[] {
    return Array.from(captures, (binding) => {
      const given = binding.origin === "parameter" ? this.cx.run.inputs?.get(binding.name.text) : undefined;
      if (given === undefined) throw new Failure("undefined", `${cite(binding.name.text)} was not given to this run`);
      return needsCell(binding) ? new Cell(deepCopy(given, cx)) : deepCopy(given, cx);
    });
  }

  #valueOf(name: string, selector?: Selector): Value {
    const { action } = this;
    const operand = selector && operandNamed(name, selector, action!);
    if (operand !== undefined) return operand;
    const request = ScriptMap.of(
      action ? { name: action.names[0], target: action.operands[0] ?? null, ...action.request } : {},
    );
    if (name === "request" || name === "invocation") return request;
    const caller = callerOf(this.cx);
    if (name === "principal") return ScriptMap.of({ ...caller, capabilities: [...caller.capabilities] });
    return name === "context" ? ScriptMap.of({ has_human_approval: request.get("needs_approval") ?? false }) : null;
  }
}

function isRead(parameter: tree.Name, { bindings }: Procedure): boolean {
  const binding = bindings.get(parameter)!;
  return binding.captured || bindings.entries().some(([use, each]) => each === binding && use !== parameter);
}
