/**
 * Finding rules that do not do what they seem to. Each is tried on every type of request that it could be asked about.
 *
 * A flaw counts only if it is there for all of them, since `context.args has amount` is meant to be false for some. It
 * is an error if it lets more through than was meant, and a warning if less.
 */

import { type Flaw, Inference } from "./inference.ts";
import type { Problem } from "./policy.ts";
import { type Condition, formsAsked, type Rule } from "./rules.ts";
import { pathOf, type Term, termsIn } from "./terms.ts";
import type { RequestType, Vocabulary } from "./vocabulary.ts";

interface Sighting {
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
  const { sightings, matched } = trial(rule, vocabulary);
  const findings = sightings.entries().flatMap(([term, sighting]) => findingOf(rule, term, sighting)).toArray();
  if (matched.length > 0) return [...findings, ...idlePermit(rule, matched)];
  const isSwitchedOff = rule.conditions.some(({ term }) => term.kind === "value");
  const isExplained = (finding: Finding) => finding.severity === "error" || rule.effect === "permit";
  const isLacking = sightings.values().some(({ flaws }) => flaws.some(({ flaw }) => flaw.kind === "lacking"));
  if (isLacking || findings.some(isExplained)) return findings;
  const severity = rule.effect === "forbid" && !isSwitchedOff ? "error" : "warning";
  const hint = isSwitchedOff
    ? undefined
    : "No request meets all its conditions. symbi policy schema shows what requests have";
  return [...findings, { severity, message: `This ${rule.effect} can never match`, hint }];
}

function trial(rule: Rule, vocabulary: Vocabulary): { sightings: Map<Term, Sighting>; matched: RequestType[] } {
  const sightings = new Map<Term, Sighting>();
  const spawned = [...rule.mentions].flatMap((each) => /^Action::"delegate::([^\\]*)"$/.exec(each)?.[1] ?? [])
    .filter((name) => vocabulary.doubtOfAction({ type: "Action", id: `delegate::${name}` })?.isMistake === false);
  const asked = [...vocabulary.requests, ...spawned.map((name) => vocabulary.messageTo(name))].flatMap((request) =>
    formsAsked(rule, request.encodings).map((encoding) => ({ request, encoding }))
  );
  // If its actions are all unknown, any request will show that.
  const any = vocabulary.messageTo(undefined);
  const tried = asked.length > 0 ? asked : [{ request: any, encoding: any.encodings[0] }];

  const matched = tried.filter(({ request, encoding }) =>
    rule.conditions.every((condition) => {
      const inference = new Inference(vocabulary, request, encoding, (term, flaw) => {
        const sighting = sightings.getOrInsert(term, { condition, reached: 0, flaws: [] });
        sighting.reached++;
        if (flaw) sighting.flaws.push({ flaw, action: encoding.action });
      });
      const truth = inference.truth(condition.term, (rule.effect === "permit") !== condition.isUnless);
      return truth === undefined || truth === !condition.isUnless;
    })
  );
  return { sightings, matched: matched.map(({ request }) => request) };
}

function findingOf(rule: Rule, term: Term, { condition, reached, flaws }: Sighting): Finding[] {
  const isForbid = rule.effect === "forbid";
  const finding = (isError: boolean, flaw: Flaw, more = ""): Finding[] => {
    const [message, hint] = isGuess(flaw) ? [`${flaw.message}${more}. ${flaw.hint}`] : [flaw.message + more, flaw.hint];
    return [{ severity: isError ? "error" : "warning", message, hint, condition }];
  };
  const isGrave = ({ kind, leaks }: Flaw) => kind === "fails" ? isForbid : kind !== "lacking" && leaks === true;
  const real = flaws.filter(({ flaw }) => flaw.kind !== "optional");
  // Of several wordings, a near name is the most help.
  const [best] = real.toSorted((a, b) => Number(isGuess(b.flaw)) - Number(isGuess(a.flaw)));
  if (best && real.length === reached) return finding(real.every(({ flaw }) => isGrave(flaw)), best.flaw);

  const clash = real.find(({ flaw }) => flaw.kind === "clash" && flaw.leaks);
  if (clash) return finding(rule.mentions.has(clash.action), clash.flaw, `, for ${clash.action}`);
  const failure = flaws.find(({ flaw }) =>
    flaw.kind === "fails" || (flaw.kind === "optional" && !isTested(rule, term))
  );
  if (!failure || !isForbid) return [];
  const { flaw, action } = failure;
  return flaw.kind === "optional" ? finding(false, flaw, ", and this forbid then denies the call") : finding(
    false,
    { ...flaw, hint: "Limit it to its actions, or test with has" },
    ` for ${action}, so this forbid denies that`,
  );
}

function isGuess({ hint }: Flaw): boolean {
  return hint?.startsWith("Did you mean") === true;
}

function isTested({ conditions }: Rule, read: Term): boolean {
  const path = pathOf(read)?.join();
  return conditions.flatMap(({ term }) => termsIn(term)).some((term) =>
    term.kind === "has" && pathOf(term)?.join() === path
  );
}

/** It reads like a list of what is allowed. Symbiont's answers do need a permit, so its projects have one. */
function idlePermit({ effect, actions, mentions }: Rule, matched: readonly RequestType[]): Finding[] {
  const isIdle = effect === "permit" && actions && matched.every(({ needsNoPermit }) => needsNoPermit) &&
    !mentions.has('Action::"respond"') && !mentions.has('Action::"terminate"');
  const hint = "To allow only what meets these conditions, write forbid with unless";
  return isIdle ? [{ severity: "warning", message: "This permit changes nothing: its action needs none", hint }] : [];
}
