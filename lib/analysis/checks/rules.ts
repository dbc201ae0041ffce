/** Rules of inline policy that do not do what they seem to. */

import type { Span } from "../../base/source.ts";
import { cite, listed } from "../../base/text.ts";
import { BUILTINS } from "../../catalog/catalog.ts";
import type * as tree from "../../syntax/tree.ts";
import type { Document } from "../document.ts";
import { idleNames, type RuleSubjects, stopsAgent } from "../idle_rules.ts";
import { clashIn, comparisonsIn, misreadOperand } from "../operands.ts";
import { governsNothing, listedNames, type Selector, selectorsOf } from "../rules.ts";
import type { Part, Unit } from "../unit.ts";
import type { Context } from "./context.ts";
import { asFinding, type Finding } from "./finding.ts";

export function idleRules(document: Document, part: Part, context: Context): Finding[] {
  return part.unit.fact(rulesIn).flatMap((rule): Finding | Finding[] => {
    const { effect, subject, qualifiers } = rule;
    if (effect !== "allow" && effect !== "deny") return [];
    const found = (isError: boolean, message: string, hint?: string): Finding => ({
      severity: isError ? "error" : "warning",
      code: "policy",
      message,
      hint,
      span: subject,
    });
    const selectors = selectorsOf(subject);
    if (effect === "allow" && (!selectors || qualifiers.length > 0)) {
      const reason = selectors ? "the words after it cannot be checked" : "it names no effect";
      return found(false, `This rule can match nothing: ${reason}`);
    }
    const own = subjectsOf(document, context, effect);
    // The project's other files are read only if this one cannot account for a name.
    const idle = idleNames(rule, own).length === 0
      ? []
      : idleNames(rule, { ...own, callables: [...own.callables, ...context.callables?.() ?? []] });
    return [
      ...idle.map((name) => {
        const { reason, standing } = name;
        const stopsAll = effect === "deny" && context.tools !== undefined && stopsAgent(name, context);
        const hint = stopsAll ? "Until it is mended or removed, the agent is denied every effect" : undefined;
        return found(
          stopsAll,
          `This rule can match nothing${standing === "dead" ? "" : " by one name"}: ${reason}`,
          hint,
        );
      }),
      ...(selectors ?? []).flatMap((selector) => operandFindings(rule, selector, context)),
    ];
  });
}

function subjectsOf(document: Document, { tools }: Context, effect: "allow" | "deny"): RuleSubjects {
  const { agents, functions } = document.globals;
  const offered = new Set(document.parts.flatMap(({ unit }) => [...unit.fact(namesInLists)]));
  const called = document.parts.flatMap(({ unit }) => [...unit.fact(calledNames)]);
  return {
    tools: [...tools ?? []],
    callables: [...agents.values(), ...functions.values()].map(({ kind, name: { text } }) => ({
      name: text,
      kind: kind === "agent" ? kind : "function",
      isListed: offered.has(text),
    })),
    // What is called and not declared may be a host's, which needs no allow.
    hostFunctions: effect === "deny" ? called.filter((name) => !functions.has(name) && !BUILTINS.has(name)) : [],
  };
}

function operandFindings(
  { guard }: tree.Rule,
  { name: callee, operands }: Selector,
  { toolArguments }: Context,
): Finding[] {
  const types = toolArguments?.get(callee);
  const args = types && [...types.keys()];
  const names = operands.map((operand) =>
    typeof operand === "string" || /^(?:any|_)$/.test(operand.text) ? undefined : operand
  );
  const error = (message: string, span: Span): Finding => ({
    severity: "error",
    code: "policy",
    message: `This rule cannot be evaluated: ${message}`,
    span,
  });
  const misread = names.flatMap((name, at): Finding | Finding[] => {
    if (!name || !guard) return [];
    const fault = misreadOperand(callee, name.text, at, args);
    if (fault) return error(fault, name);
    // A letter claims nothing, and a word may.
    if (!args?.[at] || args.includes(name.text) || name.text.length < 3 || operands.length >= args.length) return [];
    const message = `${callee} has no argument ${cite(name.text)}, so this stands for ${cite(args[at])}`;
    return { severity: "warning", code: "policy", message, hint: `It takes ${listed(args, "and")}`, span: name };
  });
  const clashes = (guard && types ? comparisonsIn(guard) : []).flatMap((comparison) => {
    const [root, ...keys] = comparison.path;
    const at = names.findIndex((name) => name?.text === root);
    const key = at >= 0 && keys.length === 0
      ? types!.has(root) ? root : args![at]
      : root === "request" && keys[0] === "arguments" && keys.length === 2
      ? keys[1]
      : "";
    const clash = clashIn(comparison, types!.get(key) ?? "");
    return clash ? error(clash, comparison.literal) : [];
  });
  return [...misread, ...clashes];
}

function namesInLists({ program }: Unit): Set<string> {
  return listedNames(program.items);
}

export function unattachedPolicies({ own }: Document, { unit: { program: { items, source } } }: Part): Finding[] {
  if (own.agents.size > 0) return [];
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
