/** Rules of inline policy that do not do what they seem to. */

import { cite } from "../../base/text.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import { RULE_NAMES } from "../../catalog/effects.ts";
import type * as tree from "../../syntax/tree.ts";
import type { Document } from "../document.ts";
import { EVERYTHING, governsNothing, selectorsOf } from "../rules.ts";
import type { Part, Unit } from "../unit.ts";
import type { Context } from "./context.ts";
import { asFinding, type Finding } from "./finding.ts";

export function idleRules(document: Document, part: Part, { tools }: Context): Finding[] {
  const isCalled = (name: string) => document.parts.some(({ unit }) => unit.fact(calledNames).has(name));

  function fault(name: string, effect: "allow" | "deny"): string | undefined {
    if (name === EVERYTHING || RULE_NAMES.has(name) || tools?.has(name) || BUILTINS.get(name)?.entry.effect) {
      return undefined;
    }
    if (document.globals.agents.has(name)) return undefined;
    if (document.globals.functions.has(name) || BUILTINS.has(name)) return "that function is not an effect";
    if (!isCalled(name)) return "no effect, class of effects or tool has that name";
    return effect === "allow" ? "it is no tool, and a host's function needs no allow" : undefined;
  }

  return part.unit.fact(rulesIn).flatMap(({ effect, subject, qualifiers }) => {
    if (effect !== "allow" && effect !== "deny") return [];
    const warn = (message: string): Finding => ({ severity: "warning", code: "policy", message, span: subject });
    const selectors = selectorsOf(subject);
    if (effect === "allow" && (!selectors || qualifiers.length > 0)) {
      return warn(
        `This rule can match nothing: ${selectors ? "the words after it cannot be checked" : "it names no effect"}`,
      );
    }
    return (selectors ?? []).flatMap(({ name }) => {
      const reason = fault(name, effect);
      return reason ? warn(`This rule can match nothing by ${cite(name)}: ${reason}`) : [];
    });
  });
}

export function unattachedPolicies({ globals }: Document, { unit: { program: { items, source } } }: Part): Finding[] {
  if (globals.agents.size > 0) return [];
  return items.filter((item) => item.kind === "policy").map((policy) => asFinding(governsNothing(policy, source)));
}

function rulesIn({ program }: Unit): tree.Rule[] {
  return program.items.flatMap((item): readonly (tree.Item | tree.AgentMember)[] =>
    item.kind === "agent" ? item.members : [item]
  )
    .flatMap((node) => node.kind === "policy" ? node.rules : []);
}

function calledNames({ program, resolution }: Unit): Set<string> {
  return new Set(resolution.all.flatMap(({ calls }) => calls.map(({ callee }) => program.source.slice(callee))));
}

/** Symbiont reads a bare number as seconds, and its own examples mean milliseconds. */
export function bareTimeouts({ program }: Unit): Finding[] {
  return program.items.flatMap((item) => item.kind === "agent" ? item.members : []).flatMap((member) =>
    member.kind === "with" ? member.attributes : []
  )
    .filter(({ key, value }) => key.text === "timeout" && value.kind === "literal" && value.scalar.type === "integer")
    .map(({ value }) => ({
      severity: "warning",
      code: "registration",
      message: "A timeout without a unit counts in milliseconds",
      hint: "Give it a unit, as in 30s",
      span: value,
    }));
}
