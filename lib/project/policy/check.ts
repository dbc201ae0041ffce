/**
 * Finding rules that do not do what they seem to. Each is tried on every type of request that it could be asked about.
 *
 * A flaw counts only if it is there for all of them, since `context.args has amount` is meant to be false for some. It
 * is an error if it lets more through than was meant, and a warning if less.
 */

import { type Claim, contradictionIn } from "./contradictions.ts";
import { type Flaw, Inference } from "./inference.ts";
import type { Problem } from "./policy.ts";
import { type Condition, formsAsked, type Rule } from "./rules.ts";
import { pathOf, type Term, termsIn } from "./terms.ts";
import type { RequestType, Vocabulary } from "./vocabulary.ts";

interface ConditionFindings {
  readonly condition: Condition;
  reached: number;
  readonly flaws: { readonly flaw: Flaw; readonly action: string }[];
}

type Finding = Pick<Problem, "severity" | "message" | "hint"> & { readonly condition?: Condition };

export function checkRules(rules: readonly Rule[], vocabulary: Vocabulary): Problem[] {
  return rules.flatMap((rule) =>
    findingsIn(rule, vocabulary).map(({ condition, ...finding }) => ({
      ...finding,
      code: "policy",
      location: { source: rule.source, span: (condition ?? rule).span },
      file: rule.source.name.replace(/(?<=\.cedar)#.*/is, ""),
      surface: rule.surface,
    }))
  );
}

function findingsIn(rule: Rule, vocabulary: Vocabulary): Finding[] {
  const { byTerm, matched } = trial(rule, vocabulary);
  const isDead = matched.length === 0;
  const findings = [...byTerm].flatMap(([term, found]) => findingOf(rule, term, found, isDead));
  if (findings.some(({ severity }) => severity === "error")) return findings;
  if (!isDead) return [...findings, ...contradiction(rule), ...idlePermit(rule, matched)];
  const isLacking = byTerm.values().some(({ flaws }) => flaws.some(({ flaw }) => flaw.kind === "lacking"));
  if (isLacking || (rule.effect === "permit" && findings.length > 0)) return findings;
  return [
    ...findings,
    neverMatches(rule, "No request meets all its conditions. symbi policy schema shows what requests have"),
  ];
}

function neverMatches({ effect, conditions }: Rule, hint: string): Finding {
  const message = `This ${effect} can never match`;
  const isSwitchedOff = conditions.some(({ term }) => term.kind === "value");
  if (isSwitchedOff) return { severity: "warning", message };
  return { severity: effect === "forbid" ? "error" : "warning", message, hint };
}

/** Conditions that cannot all be met, or a permit's limit that cannot be missed. */
function contradiction(rule: Rule): Finding[] {
  const met = contradictionIn(rule.conditions.map(({ term, isUnless }): Claim => [term, !isUnless]), rule);
  if (met) return [neverMatches(rule, `No value of ${met.subject} meets its conditions. ${met.hint}`)];
  return (rule.effect === "permit" ? rule.conditions : []).flatMap((condition): Finding[] => {
    const missed = contradictionIn([[condition.term, condition.isUnless]], rule);
    if (!missed) return [];
    const message = `This limits nothing, whatever ${missed.subject} is`;
    return [{ severity: missed.isOfTally ? "warning" : "error", message, hint: missed.hint, condition }];
  });
}

function trial(
  rule: Rule,
  vocabulary: Vocabulary,
): { byTerm: Map<Term, ConditionFindings>; matched: RequestType[] } {
  const byTerm = new Map<Term, ConditionFindings>();
  const asked = vocabulary.requestsFor(rule).flatMap((request) =>
    formsAsked(rule, request.encodings).map((encoding) => ({ request, encoding }))
  );
  // If its actions are all unknown, any request will show that.
  const { anyMessage } = vocabulary;
  const tried = asked.length > 0 ? asked : [{ request: anyMessage, encoding: anyMessage.encodings[0] }];

  const matched = tried.filter(({ request, encoding }) =>
    rule.conditions.every((condition) => {
      const inference = new Inference(vocabulary, request, encoding, (term, flaw) => {
        const found = byTerm.getOrInsert(term, { condition, reached: 0, flaws: [] });
        found.reached++;
        if (flaw) found.flaws.push({ flaw, action: encoding.action });
      });
      const truth = inference.truth(condition.term, (rule.effect === "permit") !== condition.isUnless);
      return truth === undefined || truth === !condition.isUnless;
    })
  );
  return { byTerm, matched: matched.map(({ request }) => request) };
}

function findingOf(
  rule: Rule,
  term: Term,
  { condition, reached, flaws }: ConditionFindings,
  isDead: boolean,
): Finding[] {
  const isForbid = rule.effect === "forbid";

  function finding(isError: boolean, flaw: Flaw, more = ""): Finding[] {
    const [message, hint] = isGuess(flaw) ? [`${flaw.message}${more}. ${flaw.hint}`] : [flaw.message + more, flaw.hint];
    return [{ severity: isError ? "error" : "warning", message, hint, condition }];
  }

  function isGrave({ kind, leaks = false }: Flaw): boolean {
    if (kind === "fails") return isForbid;
    return kind === "impossible" ? leaks && isForbid && isDead : leaks && kind !== "lacking";
  }

  // A test with `has` before a read is good form, needed or not.
  const real = flaws.filter(({ flaw: { kind } }) =>
    kind !== "optional" && !(kind === "certain" && isAlso(".", rule, term))
  );
  // Of several wordings, a near name is the most help.
  const best = real.find(({ flaw }) => isGuess(flaw)) ?? real.at(0);
  if (best && real.length === reached) return finding(real.every(({ flaw }) => isGrave(flaw)), best.flaw);

  const clash = real.find(({ flaw }) => flaw.kind === "clash" && flaw.leaks);
  if (clash) return finding(rule.mentions.has(clash.action), clash.flaw, `, for ${clash.action}`);
  const failure = flaws.find(({ flaw: { kind } }) =>
    kind === "fails" || (kind === "optional" && !isAlso("has", rule, term))
  );
  if (!failure || !isForbid) return [];
  const { flaw, action } = failure;
  if (flaw.kind === "optional") return finding(false, flaw, ", and this forbid then denies the call");
  const hint = "Limit it to its actions, or test with has";
  return finding(false, { ...flaw, hint }, ` for ${action}, so this forbid denies that`);
}

function isGuess({ hint }: Flaw): boolean {
  return hint?.startsWith("Did you mean") === true;
}

/** Whether the rule also reads, or also tests for, the attribute that this term is about. */
function isAlso(kind: "." | "has", { conditions }: Rule, term: Term): boolean {
  const path = pathOf(term)?.join();
  return conditions.flatMap(({ term }) => termsIn(term))
    .some((other) => other.kind === kind && pathOf(other)?.join() === path);
}

/** It reads like a list of what is allowed. Symbiont's answers do need a permit, so its projects have one. */
function idlePermit({ effect, actions, mentions }: Rule, matched: readonly RequestType[]): Finding[] {
  const isIdle = effect === "permit" && actions && matched.every(({ needsNoPermit }) => needsNoPermit) &&
    !mentions.has('Action::"respond"') && !mentions.has('Action::"terminate"');
  const hint = "To allow only what meets these conditions, write forbid with unless";
  return isIdle ? [{ severity: "warning", message: "This permit changes nothing: its action needs none", hint }] : [];
}
