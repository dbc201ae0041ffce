/** What policy says of an agent and a tool, whatever the arguments and the run. */

import { profileAgent } from "../../analysis/agents.ts";
import { idleNames } from "../../analysis/idle_rules.ts";
import { EVERYTHING, readRequirement, type Selector, selectorsOf } from "../../analysis/rules.ts";
import type { Source } from "../../base/source.ts";
import { CLASS_NAMES, NARROW_NAMES } from "../../catalog/effects.ts";
import type * as tree from "../../syntax/tree.ts";
import { OPERATOR_NAME } from "../config.ts";
import type { ToolSummary } from "../tool_index.ts";
import type { Code } from "./declared.ts";
import { Inference } from "./inference.ts";
import { formsAsked, type Rule } from "./rules.ts";
import { type Entity, entityOf, STRING, type Text } from "./shapes.ts";
import { pathOf, termsIn } from "./terms.ts";
import type { RequestType, Vocabulary } from "./vocabulary.ts";

interface Caller {
  readonly name: string;
  readonly capabilities: readonly string[];
  readonly own?: { readonly source: Source; readonly policies: readonly tree.Policy[] };
}

/** All of these must be met. With none, it is always allowed. */
export type Standing = readonly string[] | "never";

/** A rule matches if all of these hold. Undefined if it cannot. */
type Residue = readonly string[] | undefined;

/** The operator, and each agent that the files declare. */
export function callersIn(code: readonly Code[]): Caller[] {
  const agents = code.flatMap(({ source, items }) =>
    items.filter((item) => item.kind === "agent").map((agent) => ({
      name: agent.name.text,
      capabilities: profileAgent(agent, source).capabilities.map(({ name }) => name),
      own: { source, policies: [...items, ...agent.members].filter((node) => node.kind === "policy") },
    }))
  );
  const firsts = Map.groupBy(agents, ({ name }) => name).values().map(([first]) => first);
  return [{ name: OPERATOR_NAME, capabilities: [] }, ...firsts];
}

/** Gives the caller's standing with each tool. With any other request, only Cedar is asked. */
export function standingsOf(
  { name, capabilities, own }: Caller,
  rules: readonly Rule[],
  vocabulary: Vocabulary,
): (request: RequestType) => Standing {
  if (own && hasIdleDeny(own.policies, vocabulary)) return () => "never";
  const text = (value: string): Text => ({ type: "String", value });
  const principal = entityOf("Agent", text(name), {
    name: text(name),
    capabilities: { type: "Set", element: STRING, items: capabilities.map(text) },
  });
  const { anyMessage } = vocabulary;
  const alone = new Inference(vocabulary, anyMessage, anyMessage.encodings[0], () => {}, principal);
  const { permit = [], forbid = [] } = Object.groupBy(
    rules.filter((rule) => !isForOthers(rule, alone)),
    ({ effect }) => effect,
  );
  return (request) => {
    const residues = (rules: readonly Rule[]) =>
      rules.flatMap((rule) => residuesOf(rule, request, principal, vocabulary));
    const parts = [
      needingOne(residues(permit)),
      needingNone(residues(forbid)),
      ...own?.policies.flatMap((policy) => request.tool ? ownStanding(policy, own.source, request.tool) : []) ?? [],
      request.tool?.needsApproval ? ["with approval"] : [],
    ];
    return parts.includes("never") ? "never" : [...new Set(parts.flat())];
  };
}

function hasIdleDeny(policies: readonly tree.Policy[], { tools, declared: { callables } }: Vocabulary): boolean {
  const subjects = { tools: tools.map(({ name }) => name), callables, hostFunctions: [] };
  return policies.flatMap(({ rules }) => rules).filter(({ effect }) => effect === "deny")
    .some((rule) => idleNames(rule, subjects).some(({ standing }) => standing !== "partial"));
}

/** It turns this principal away before it reads anything of the request, so no tool need be tried. */
function isForOthers({ conditions }: Rule, inference: Inference): boolean {
  for (const { term, isUnless } of conditions) {
    const paths = termsIn(term).map(pathOf).filter((path) => path !== undefined);
    if (paths.every(([root]) => root === "action")) continue;
    if (paths.some(([root]) => root !== "principal")) return false;
    const truth = inference.truth(term, "either");
    if (truth !== !isUnless) return truth === isUnless;
  }
  return false;
}

function needingOne(residues: readonly Residue[]): Standing {
  const open = residues.filter((residue) => residue !== undefined);
  if (open.length === 0) return "never";
  const ways = new Set(open.map((residue) => residue.join(" && ")));
  return ways.has("") ? [] : [`when ${[...ways].join(", or ")}`];
}

function needingNone(residues: readonly Residue[]): Standing {
  const open = residues.filter((residue) => residue !== undefined);
  return open.some(({ length }) => length === 0) ? "never" : open.map((residue) => `unless ${residue.join(" && ")}`);
}

function residuesOf(rule: Rule, request: RequestType, principal: Entity, vocabulary: Vocabulary): Residue[] {
  return formsAsked(rule, request.encodings).map((encoding) => {
    const inference = new Inference(vocabulary, request, encoding, () => {}, principal);
    const open: string[] = [];
    for (const { term, text, isUnless } of rule.conditions) {
      const truth = inference.truth(term, "either");
      // A forbid that cannot be evaluated denies.
      if (truth === "fails") return rule.effect === "forbid" ? open : undefined;
      if (truth === isUnless) return undefined;
      if (truth === undefined) open.push(isUnless ? `!(${text})` : /\|\||^if\b/.test(text) ? `(${text})` : text);
    }
    return open;
  });
}

function ownStanding({ rules }: tree.Policy, source: Source, { name: tool, transport }: ToolSummary): Standing[] {
  const written = (span: tree.Expression) => source.slice(span).replace(/\s+/g, " ");
  const byClass = [EVERYTHING, "tool_call", ...CLASS_NAMES.execute, ...transport === "http" ? CLASS_NAMES.network : []];
  const byScheme: readonly string[] = transport === "http" ? [...NARROW_NAMES["http:"], ...NARROW_NAMES["https:"]] : [];

  function residue({ effect, subject, guard, qualifiers }: tree.Rule, { name, operands }: Selector): Residue {
    const [first] = operands;
    const isOther = name !== tool && typeof first === "string" && first !== tool;
    if (isOther || ![tool, ...byClass, ...byScheme].includes(name)) return undefined;
    if (qualifiers.length > 0) return effect === "deny" ? [] : undefined;
    const isWhole = !byScheme.includes(name) && (name !== tool || operands.every((each) => typeof each !== "string"));
    return isWhole && !guard ? [] : [`${written(subject)}${guard ? ` if ${written(guard)}` : ""}`];
  }

  const residues = (effect: tree.Rule["effect"]) =>
    rules.filter((rule) => rule.effect === effect)
      .flatMap((rule) => (selectorsOf(rule.subject) ?? []).map((selector) => residue(rule, selector)));
  const required = rules.filter(({ effect }) => effect === "require").flatMap((rule) =>
    readRequirement(rule).conditions.map((each) =>
      `when ${written(each)}${rule.guard ? ` if ${written(rule.guard)}` : ""}`
    )
  );
  const hasAllow = rules.some(({ effect }) => effect === "allow");
  return [needingNone(residues("deny")), hasAllow ? needingOne(residues("allow")) : [], required];
}
