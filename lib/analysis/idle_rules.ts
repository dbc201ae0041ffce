/** The names in an inline rule by which it can match nothing. `symbi check` and a run ask the same question. */

import { nearName } from "../base/suggest.ts";
import { cite } from "../base/text.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import { CLASS_NAMES, RULE_NAMES } from "../catalog/effects.ts";
import type * as tree from "../syntax/tree.ts";
import { EVERYTHING, type Selector, selectorsOf } from "./rules.ts";
import { howToWaive, isWaived, type Waivers } from "./safeguards.ts";

/** What a rule can name, besides effects and their classes. */
export interface RuleSubjects {
  readonly tools: readonly string[];
  /** Functions and agents. A function is an effect only when a model calls it, for which it must stand in a list. */
  readonly callables: readonly { readonly name: string; readonly kind: string; readonly isListed: boolean }[];
  readonly hostFunctions: readonly string[];
}

export interface IdleName {
  readonly reason: string;
  /** A `mistake` is close to a real name. Otherwise the rule is `dead`, or else `partial` if another name of it lives. */
  readonly standing: "mistake" | "dead" | "partial";
  /** What `[governance] unenforced` calls it, in a `deny`. */
  readonly waiver: string;
}

/** Of a name in a `deny`: whether the agent is denied every effect until it is mended. */
export function stopsAgent({ standing, waiver }: IdleName, waivers: Waivers): boolean {
  return standing === "mistake" || (standing === "dead" && !isWaived(waivers, waiver));
}

/** A misspelling cannot be waived. */
export function remedyFor(stopping: readonly IdleName[], waivers: Waivers): string | undefined {
  if (stopping.some(({ standing }) => standing !== "dead")) return undefined;
  return howToWaive(waivers, stopping.map(({ waiver }) => waiver));
}

interface Fault {
  readonly reason: string;
  readonly meant?: string;
  /** An agent may be spawned under any name. */
  readonly mayCome?: boolean;
}

const NAMES_A_TOOL: readonly string[] = [...CLASS_NAMES.execute, "tool_call"];
const NAMES_AN_AGENT: readonly string[] = [...CLASS_NAMES.message, "ask", "delegate", "send_to"];

export function isEffectName(name: string): boolean {
  return name === EVERYTHING || RULE_NAMES.has(name) || BUILTINS.get(name)?.entry.effect !== undefined;
}

export function idleNames({ subject }: tree.Rule, { tools, callables, hostFunctions }: RuleSubjects): IdleName[] {
  const agents = callables.filter(({ kind }) => kind !== "function").map(({ name }) => name);
  const offered = callables.filter(({ isListed }) => isListed).map(({ name }) => name);
  const others = [...tools, ...agents, ...offered, ...hostFunctions];

  function faultOf({ name, operands: [first] }: Selector): Fault | undefined {
    const targets = NAMES_A_TOOL.includes(name) ? tools : NAMES_AN_AGENT.includes(name) ? agents : undefined;
    if (targets && typeof first === "string" && !targets.includes(first)) {
      const reason = `there is no ${targets === tools ? "tool" : "agent"} ${cite(first)}`;
      return { reason, meant: nearName(first, targets), mayCome: targets === agents };
    }
    if (isEffectName(name) || others.includes(name)) return undefined;
    if (BUILTINS.has(name) || callables.some((each) => each.name === name)) {
      return { reason: `the function ${cite(name)} is not an effect` };
    }
    const effects = [...RULE_NAMES, ...BUILTINS.keys().filter(isEffectName)];
    return {
      reason: `no effect, class of effects or tool is called ${cite(name)}`,
      meant: nearName(name, [...others, ...effects, "any"]),
    };
  }

  const selectors = selectorsOf(subject) ?? [];
  const faults = selectors.map(faultOf);
  const standing = faults.some((fault) => !fault || fault.mayCome) ? "partial" : "dead";
  return selectors.flatMap(({ name, operands: [first] }, i): IdleName | [] => {
    if (!faults[i]) return [];
    const { reason, meant } = faults[i];
    const waiver = `deny.${isEffectName(name) ? first : name}`;
    return meant
      ? { reason: `${reason}. Did you mean ${cite(meant)}?`, standing: "mistake", waiver }
      : { reason, standing, waiver };
  });
}
