/** What to tell of a request that no rule permits: the permit that nearly matched, or else one that would. */

import { quote, shorten } from "../../base/text.ts";
import type { Condition, Rule } from "../../project/policy/rules.ts";
import { pathOf, termsIn } from "../../project/policy/terms.ts";
import type { Attributes, Question } from "./decision.ts";
import type { Evaluator } from "./evaluator.ts";

interface NearMiss {
  readonly rule: Rule;
  readonly condition: Pick<Condition, "text" | "isUnless">;
}

const LONGEST_CONDITION = 200;

/**
 * A permit for the same thing is near if it has a limit. Even when it is another agent's, a new permit would be a way
 * round that limit.
 */
export function nearMiss(evaluator: Evaluator, question: Question, context: Attributes): NearMiss | undefined {
  let best: { rule: Rule; unmet: Condition[]; distance: number } | undefined;
  for (const [i, rules] of evaluator.rulesFor(question).rules.entries()) {
    for (const rule of rules) {
      if (rule.effect !== "permit" || !rule.conditions.some((each) => roleOf(each) === "limit")) continue;
      const unmet = evaluator.unmet(rule, question, question.encodings[i], context);
      const roles = unmet.map(roleOf);
      const distance = unmet.length + (roles.includes("who") ? 100 : 0);
      if (!roles.includes("what") && distance < (best?.distance ?? Infinity)) best = { rule, unmet, distance };
      if (best?.distance === 1) break;
    }
  }
  const [first] = best?.unmet ?? [];
  return first && { rule: best!.rule, condition: { ...first, text: shorten(first.text, LONGEST_CONDITION) } };
}

/** Whether a condition picks who the rule is for, picks what it is about, or limits it. An exception is a limit. */
function roleOf({ term, isUnless }: Condition): "who" | "what" | "limit" {
  const terms = termsIn(term);
  const paths = terms.map(pathOf).filter((path) => path !== undefined);
  const isException = isUnless || terms.some((each) => each.kind === "apply" && /^!=?$/.test(each.operator));
  if (isException || paths.some(([root, key]) => root === "context" || key === "capabilities")) return "limit";
  return paths.every(([root]) => root === "principal") ? "who" : "what";
}

export function narrowestPermit({ principal, recipient, encodings: [{ action }] }: Question): string {
  const conditions = [`principal.name == ${quote(principal.name)}`];
  if (recipient) conditions.push(`resource.name == ${quote(recipient.name)}`);
  return `permit (principal, action == ${action}, resource) when { ${conditions.join(" && ")} };`;
}
