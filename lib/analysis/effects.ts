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
  /** The builtin, tool or agent that is called, the secret that is read, or "require". */
  readonly cause: string;
  /** The first few functions on the way to it. */
  readonly through: readonly string[];
  /** Where the way begins, in the code that was asked about. */
  readonly span: Span;
}

interface Needs {
  readonly needs: readonly Need[];
  /** Functions whose effects cannot be told: the file does not define them, or they are what a call gave. */
  readonly unknown: readonly string[];
}

/** A procedure, and where it is. */
interface Code {
  readonly part: Part;
  readonly procedure: Procedure;
}

/** A function that is only mentioned counts as called. One that is written inside another has no name or span. */
interface Link extends Code {
  readonly name?: string;
  readonly span?: Span;
}

/** What a procedure's own code needs, and the functions that it leads to. */
interface Own extends Needs {
  readonly links: readonly Link[];
}

/** A way is told as far as this many functions. */
const LONGEST_WAY = 8;

/** Each need is given once, by its shortest way. */
export function needsOf(document: Document, part: Part, root: Procedure, tools: ReadonlySet<string>): Needs {
  const needs = new Map<string, Need>();
  const unknown = new Set<string>();
  const ways = new Map<Procedure, readonly Link[]>([[root, []]]);
  for (const [procedure, own] of reachedFrom([{ part, procedure: root }], document, tools)) {
    const way = ways.get(procedure)!;
    for (const link of own.links) {
      if (!ways.has(link.procedure)) {
        ways.set(link.procedure, link.name ? [...way, link].slice(0, LONGEST_WAY + 1) : way);
      }
    }
    for (const need of own.needs) {
      const key = `${need.cause} ${need.capabilities}`;
      if (!needs.has(key)) needs.set(key, way.reduceRight(byWayOf, need));
    }
    for (const name of own.unknown) unknown.add(name);
  }
  return { needs: [...needs.values()], unknown: [...unknown] };
}

/**
 * For each root, the nearest need of each capability, the nearest first. It works back from the needs, so that a
 * function is passed once for a capability, however many roots reach it.
 */
export function capabilitiesNeeded(
  roots: readonly Code[],
  document: Document,
  tools: ReadonlySet<string>,
): Map<Procedure, Need[]> {
  const callers = new Map<Procedure, [Procedure, Link][]>();
  const nearest = new Map<string, Map<Procedure, { need: Need; distance: number }>>();
  for (const [procedure, { needs, links }] of reachedFrom(roots, document, tools)) {
    for (const link of links) callers.getOrInsert(link.procedure, []).push([procedure, link]);
    for (const need of needs.filter(({ capabilities }) => capabilities)) {
      nearest.getOrInsert(String(need.capabilities), new Map()).getOrInsert(procedure, { need, distance: 0 });
    }
  }
  const found = new Map(roots.map(({ procedure }) => [procedure, [] as { need: Need; distance: number }[]]));
  for (const reached of nearest.values()) {
    for (const [procedure, { need, distance }] of reached) {
      found.get(procedure)?.push({ need, distance });
      for (const [caller, link] of callers.get(procedure) ?? []) {
        const [known, offered] = [reached.get(caller), { need: byWayOf(need, link), distance: distance + 1 }];
        if (!known || byNearness(offered, known) < 0) reached.set(caller, offered);
      }
    }
  }
  return new Map([...found].map(([root, needs]) => [root, needs.sort(byNearness).map(({ need }) => need)]));
}

function byNearness(a: { need: Need; distance: number }, b: typeof a): number {
  return a.distance - b.distance || a.need.span.start - b.need.span.start;
}

function byWayOf(need: Need, { name, span }: Link): Need {
  return name && span ? { ...need, through: [name, ...need.through].slice(0, LONGEST_WAY + 1), span } : need;
}

/** The nearest first. */
function reachedFrom(roots: readonly Code[], document: Document, tools: ReadonlySet<string>): Map<Procedure, Own> {
  const reached = new Map(roots.map((root) => [root.procedure, ownNeeds(root, document, tools)]));
  for (const { links } of reached.values()) {
    for (const link of links) reached.getOrInsertComputed(link.procedure, () => ownNeeds(link, document, tools));
  }
  return reached;
}

function ownNeeds({ part, procedure }: Code, document: Document, tools: ReadonlySet<string>): Own {
  const site = { part, procedure };
  const needs: Need[] = [];
  const unknown: string[] = [];
  const links: Link[] = Array.from(procedure.children.values(), (child) => ({ part, procedure: child }));

  /** The function is mentioned as `name`. */
  function reach(held: Held, span: Span, name: string, call?: tree.Call): void {
    if (held.kind === "builtin") {
      const { entry: { effect, needsNoCapability }, signature } = held.builtin;
      if (!effect) return;
      const [first] = call && signature.name === "tool_call" ? call.args : [];
      const tool = first?.value.kind === "literal" && tree.wordOf(first.value);
      const isAlias = BUILTINS.get(name) !== held.builtin && !signature.name.endsWith(`.${name}`);
      const capabilities = needsNoCapability ? undefined : CAPABILITIES_FOR[effect];
      const cause = tool ? `tool ${tool}` : signature.name;
      needs.push({ effect, capabilities, cause, through: isAlias ? [name] : [], span });
    } else if (held.kind === "agent") {
      // What another agent does, it does as itself.
      if (call) needs.push({ effect: "message", cause: held.procedure.name, through: [], span });
    } else links.push({ part: held.part, procedure: held.procedure, name, span });
  }

  for (const span of procedure.required) {
    if (span.kind !== "literal") continue;
    needs.push({ capabilities: [tree.wordOf(span) ?? ""], cause: "require", through: [], span });
  }
  for (const span of procedure.secrets) needs.push({ effect: "secret", cause: span.reference, through: [], span });
  for (const use of part.unit.fact(usesByProcedure).get(procedure) ?? []) {
    const { name, role } = use;
    const call = role === "callee" || role === "method" ? use.call : undefined;
    const value = document.value(name, site);
    const { meaning, receiver } = call ? document.target(call, site) : { meaning: value, receiver: undefined };
    const span = call?.callee ?? name;
    if (meaning?.kind === "builtin" || (meaning?.procedure && !meaning.binding)) {
      reach(functionIn(meaning, document)!, span, name.text, call);
    } else if (!meaning && role === "callee") {
      if (tools.has(name.text)) needs.push({ effect: "execute", cause: `tool ${name.text}`, through: [], span });
      else unknown.push(name.text);
    }
    // What a local holds was mentioned in the code that has been reached.
    if (!isVariable(value) || value.binding || (role === "method" && !receiver)) continue;
    const field = part.unit.fact(fieldsRead).get(name);
    const { functions, isComplete } = contentsOf(value, field, document);
    for (const held of functions) reach(held, span, field ? `${name.text}.${field}` : name.text, call);
    if (!isComplete && role === "callee" && meaning === value) unknown.push(name.text);
  }
  return { needs, unknown, links };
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
  const pending = new Map<string, { variable: Definition; field?: string }>();
  const look = (variable: Definition, field?: string) =>
    pending.set(`${variable.part.file.name} ${variable.name.text}.${field}`, { variable, field });
  look(variable, field);

  function gather(node: tree.Statement | tree.Block, site: Site, field?: string): void {
    if (node.kind === "lambda") functions.push({ part: site.part, procedure: site.procedure!.children.get(node)! });
    else if (node.kind === "name") {
      const meaning = document.value(node, site);
      const held = !isVariable(meaning) && functionIn(meaning, document);
      if (held) functions.push(held);
      else if (isVariable(meaning)) look(meaning, field);
    } else if (node.kind === "record") {
      const only = node.entries.filter(({ key }) => field !== undefined && tree.wordOf(key) === field);
      for (const { value } of only.length > 0 ? only : node.entries.filter(({ key }) => key)) gather(value, site);
      for (const { value } of node.entries.filter(({ key }) => !key)) gather(value, site, field);
    } else if (node.kind === "list") node.items.forEach((item) => gather(tree.unspread(item), site));
    else if (node.kind === "member") gather(node.object, site, node.field.text);
    else if (node.kind === "index" || node.kind === "slice") gather(node.object, site);
    else if (node.kind === "chain") gather(node.inner, site, field);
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
  const way = through.length > LONGEST_WAY ? [...through.slice(0, LONGEST_WAY), "…"] : through;
  return way.length === 0 ? cause : `${cause}, through ${way.join(" → ")}`;
}
