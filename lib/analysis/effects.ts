/** What some code needs in order to run: its effects and capabilities, through all the functions that it calls. */

import { CAPABILITIES_FOR, type EffectKind } from "../catalog/effects.ts";
import type { Span } from "../syntax/source.ts";
import * as tree from "../syntax/tree.ts";
import type { Procedure } from "./bindings.ts";
import type { Document, Meaning } from "./document.ts";
import type { Use } from "./resolution.ts";
import type { Part, Unit } from "./unit.ts";

export interface Need {
  /** Absent for a `require`. */
  readonly effect?: EffectKind;
  /** Any one of them will do. */
  readonly capabilities?: readonly string[];
  /** The builtin, tool or agent that is called, or "require". */
  readonly cause: string;
  /** The functions on the way to it. */
  readonly through: readonly string[];
  /** Where the way begins, in the code that was asked about. */
  readonly span: Span;
}

export interface Needs {
  readonly needs: readonly Need[];
  /** Functions that the file does not define, whose effects cannot be told. */
  readonly unknown: readonly string[];
}

/** A function that is only mentioned counts as called. Each need is given once, by its shortest way. */
export function needsOf(document: Document, part: Part, root: Procedure, tools: ReadonlySet<string>): Needs {
  const needs = new Map<string, Need>();
  const unknown = new Set<string>();
  const reached = new Map<Procedure, { part: Part; through: string[]; span?: Span }>([[root, { part, through: [] }]]);

  for (const [procedure, way] of reached) {
    const { part, through } = way;
    const add = (span: Span, cause: string, effect?: EffectKind, capabilities?: readonly string[]) => {
      const key = `${cause} ${capabilities}`;
      if (!needs.has(key)) needs.set(key, { effect, capabilities, cause, through, span: way.span ?? span });
    };
    for (const child of procedure.children.values()) if (!reached.has(child)) reached.set(child, way);
    for (const capability of procedure.required) {
      if (capability.kind === "literal") add(capability, "require", undefined, [tree.wordOf(capability) ?? ""]);
    }
    for (const { name, role, call } of part.unit.fact(usesByProcedure).get(procedure) ?? []) {
      const site = { part, procedure };
      const isCalled = role === "callee" || role === "method";
      const meaning: Meaning | undefined = isCalled ? document.target(call!, site).meaning : document.value(name, site);
      const span = isCalled ? call!.callee : name;
      if (meaning?.kind === "builtin") {
        const { entry: { effect, needsNoCapability }, signature } = meaning.builtin;
        const [first] = isCalled && signature.name === "tool_call" ? call!.args : [];
        const tool = first?.value.kind === "literal" && tree.wordOf(first.value);
        if (effect) {
          add(
            span,
            tool ? `tool ${tool}` : signature.name,
            effect,
            needsNoCapability ? undefined : CAPABILITIES_FOR[effect],
          );
        }
      } else if (meaning?.kind === "agent") {
        // What another agent does, it does as itself.
        if (isCalled) add(span, name.text, "message");
      } else if (meaning?.procedure && !meaning.binding && !reached.has(meaning.procedure)) {
        reached.set(meaning.procedure, {
          part: meaning.part,
          through: [...through, name.text],
          span: way.span ?? span,
        });
      } else if (!meaning && role === "callee") {
        if (tools.has(name.text)) add(span, `tool ${name.text}`, "execute");
        else unknown.add(name.text);
      }
    }
  }
  return { needs: [...needs.values()], unknown: [...unknown] };
}

function usesByProcedure({ resolution }: Unit): Map<Procedure, Use[]> {
  return Map.groupBy(resolution.uses, ({ scope }) => scope.procedure);
}

/** "read_file, through load". */
export function describeCause({ cause, through }: Need): string {
  return through.length === 0 ? cause : `${cause}, through ${through.join(" → ")}`;
}
