/** What some code needs in order to run: its effects and capabilities, through all the functions that it calls. */

import type { Span } from "../base/source.ts";
import { BUILTINS } from "../catalog/catalog.ts";
import { CAPABILITIES_FOR, type EffectKind } from "../catalog/effects.ts";
import * as tree from "../syntax/tree.ts";
import { walk } from "../syntax/walk.ts";
import type { Procedure } from "./bindings.ts";
import { functionIn, type Held } from "./callees.ts";
import { type Definition, type Document, isVariable, type Site } from "./document.ts";
import { resultsOf } from "./flow.ts";
import type { Use } from "./resolution.ts";
import type { Part, Unit } from "./unit.ts";
import { writesTo } from "./writes.ts";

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
  /** Functions whose effects cannot be told: the file does not define them, or they are what a call gave. */
  readonly unknown: readonly string[];
}

interface Way {
  readonly part: Part;
  readonly through: readonly string[];
  readonly span?: Span;
}

/** A function that is only mentioned counts as called. Each need is given once, by its shortest way. */
export function needsOf(document: Document, part: Part, root: Procedure, tools: ReadonlySet<string>): Needs {
  const needs = new Map<string, Need>();
  const unknown = new Set<string>();
  const reached = new Map<Procedure, Way>([[root, { part, through: [] }]]);

  function add(way: Way, span: Span, cause: string, effect?: EffectKind, capabilities?: readonly string[]): void {
    const key = `${cause} ${capabilities}`;
    if (!needs.has(key)) needs.set(key, { effect, capabilities, cause, through: way.through, span: way.span ?? span });
  }

  /** `way` leads to the place where the function is mentioned, as `name`. */
  function reach(held: Held, way: Way, span: Span, name: string, call?: tree.Call): void {
    const onward = { ...way, through: [...way.through, name], span: way.span ?? span };
    if (held.kind === "builtin") {
      const { entry: { effect, needsNoCapability }, signature } = held.builtin;
      if (!effect) return;
      const [first] = call && signature.name === "tool_call" ? call.args : [];
      const tool = first?.value.kind === "literal" && tree.wordOf(first.value);
      const isAlias = BUILTINS.get(name) !== held.builtin && !signature.name.endsWith(`.${name}`);
      const capabilities = needsNoCapability ? undefined : CAPABILITIES_FOR[effect];
      add(isAlias ? onward : way, span, tool ? `tool ${tool}` : signature.name, effect, capabilities);
    } else if (held.kind === "agent") {
      // What another agent does, it does as itself.
      if (call) add(way, span, held.procedure.name, "message");
    } else if (!reached.has(held.procedure)) reached.set(held.procedure, { ...onward, part: held.part });
  }

  for (const [procedure, way] of reached) {
    const { part } = way;
    for (const child of procedure.children.values()) if (!reached.has(child)) reached.set(child, way);
    for (const capability of procedure.required) {
      if (capability.kind === "literal") add(way, capability, "require", undefined, [tree.wordOf(capability) ?? ""]);
    }
    for (const use of part.unit.fact(usesByProcedure).get(procedure) ?? []) {
      const { name, role } = use;
      const site = { part, procedure };
      const call = role === "callee" || role === "method" ? use.call : undefined;
      const value = document.value(name, site);
      const { meaning, receiver } = call ? document.target(call, site) : { meaning: value, receiver: undefined };
      const span = call?.callee ?? name;
      if (meaning?.kind === "builtin" || (meaning?.procedure && !meaning.binding)) {
        reach(functionIn(meaning, document)!, way, span, name.text, call);
      } else if (!meaning && role === "callee") {
        if (tools.has(name.text)) add(way, span, `tool ${name.text}`, "execute");
        else unknown.add(name.text);
      }
      // What a local holds was mentioned in the code that has been reached.
      if (!isVariable(value) || value.binding || (role === "method" && !receiver)) continue;
      const field = part.unit.fact(fieldsRead).get(name);
      const { functions, isComplete } = contentsOf(value, field, document);
      for (const held of functions) reach(held, way, span, field ? `${name.text}.${field}` : name.text, call);
      if (!isComplete && role === "callee" && meaning === value) unknown.add(name.text);
    }
  }
  return { needs: [...needs.values()], unknown: [...unknown] };
}

/**
 * The functions that a top-level variable may hold, or hold in a field. What its value calls is not among them: that
 * has been done at top level, before any reader runs.
 */
function contentsOf(
  variable: Definition,
  field: string | undefined,
  document: Document,
): { functions: Held[]; isComplete: boolean } {
  const functions: Held[] = [];
  let isComplete = true;
  const pending = new Map([[`${variable.name.text}.${field}`, { variable, field }]]);

  function gather(node: tree.Statement | tree.Block, site: Site, field?: string): void {
    if (node.kind === "lambda") functions.push({ part: site.part, procedure: site.procedure!.children.get(node)! });
    else if (node.kind === "name") {
      const meaning = document.value(node, site);
      const held = !isVariable(meaning) && functionIn(meaning, document);
      if (held) functions.push(held);
      else if (isVariable(meaning)) pending.set(`${node.text}.${field}`, { variable: meaning, field });
    } else if (node.kind === "record") {
      const only = node.entries.filter(({ key }) => field !== undefined && tree.wordOf(key) === field);
      for (const { value } of only.length > 0 ? only : node.entries) gather(value, site);
    } else if (node.kind === "list") node.items.forEach((item) => gather(item, site));
    else if (node.kind === "member") gather(node.object, site, node.field.text);
    else if (node.kind === "index") gather(node.object, site);
    else if (node.kind === "binary") {
      [node.first, ...node.rest.map(({ operand }) => operand)].forEach((each) => gather(each, site, field));
    } else {
      const results = resultsOf(node);
      if (results[0] === node) isComplete = false;
      else results.forEach((result) => gather(result, site, field));
    }
  }

  for (const { variable, field } of pending.values()) {
    for (const write of writesTo(variable, document)) gather(write.node.value, write, field);
  }
  return { functions, isComplete };
}

/** The `f` of `x.f`, by its `x`. */
function fieldsRead({ program }: Unit): Map<tree.Name, string> {
  const fields = new Map<tree.Name, string>();
  walk(program.items, (node) => {
    if (node.kind === "member" && node.object.kind === "name") fields.set(node.object, node.field.text);
  });
  return fields;
}

function usesByProcedure({ resolution }: Unit): Map<Procedure, Use[]> {
  return Map.groupBy(resolution.uses, ({ scope }) => scope.procedure);
}

/** "read_file, through load". */
export function describeCause({ cause, through }: Need): string {
  return through.length === 0 ? cause : `${cause}, through ${through.join(" → ")}`;
}
