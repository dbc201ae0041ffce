import type { Namespace, Procedure } from "../../analysis/bindings.ts";
import { withoutInlineKeys } from "../../analysis/inline_keys.ts";
import { Failure } from "../../base/diagnostic.ts";
import { Quantity } from "../../base/quantity.ts";
import type { Source } from "../../base/source.ts";
import { cite, counted } from "../../base/text.ts";
import type { KnownSecrets } from "../../bridge/known_secrets.ts";
import { Closure, Native } from "../../eval/callables.ts";
import type { RunContext } from "../../eval/context.ts";
import { Cell } from "../../eval/definitions.ts";
import { ScriptMap, type Shape } from "../../eval/map.ts";
import type { Meter } from "../../eval/meter.ts";
import { type SpawnedAgent, SpawnHandle } from "../../eval/spawned.ts";
import { type AgentHandle, DateTime, Float, type Value, weight } from "../../eval/values.ts";
import { runOf } from "../../runtime/run.ts";
import type * as tree from "../../syntax/tree.ts";
import type { Workspace } from "../workspace.ts";
import { type HeapEntry, type SavedSession, type SavedType, serialise, type Slot } from "./format.ts";

type Shared = Value[] | ScriptMap | Cell | Closure | AgentHandle;

/** Numbers things in the order first seen. */
class Numbering<T> extends Map<T, number> {
  numberOf(item: T): number {
    return this.get(item) ?? this.set(item, this.size).size - 1;
  }
}

/**
 * The text of a snapshot. The session, its saved form and that text have to fit within the memory limit together.
 * Restoring holds no more than that, so whatever is saved can be restored.
 */
export function save(workspace: Workspace, cx: RunContext): string {
  const saved = savedForm(workspace, cx, workspace.bridge.secrets);
  const text = serialise(saved);
  const { memory, limits } = runOf(cx).budget;
  if (!memory.isExceeded()) return text;
  const held = counted(saved.variables.length, "variable");
  const message = `Cannot save ${held} within the memory limit of ${limits.memory}, which restoring must fit too`;
  throw new Failure("limit", message, "Nothing was saved. Set large variables to null, or raise memory under [limits]");
}

/** Throws if it would hold one of the secrets. */
export function savedForm(
  { definitions, metadata, spawned }: Workspace,
  meter: Pick<Meter, "charge">,
  secrets: KnownSecrets,
): SavedSession {
  const sources = new Numbering<Source>();
  const agents = new Numbering<AgentHandle>();
  const shapes = new Numbering<Shape>();
  const shared = new Numbering<Shared>();
  const assignable = new Map<Source, ReadonlySet<string>>();
  const namespaces = new Map<Source, Namespace | undefined>();
  const heap: HeapEntry[] = [];
  const reached: Shared[] = [];
  const held = new Set<SpawnedAgent>();

  function sourceOf({ source, namespace }: Procedure): number {
    namespaces.set(source, namespace);
    return sources.numberOf(source);
  }

  function slot(value: Value | Cell | undefined): Slot {
    if (value === undefined) return ["unset"];
    if (typeof value === "string" && secrets.find(value)) throw new Failure("value", "a secret");
    if (typeof value === "bigint") return ["integer", String(value)];
    if (typeof value !== "object" || value === null) return value;
    if (value instanceof Float) return ["number", Object.is(value.value, -0) ? "-0" : String(value.value)];
    if (value instanceof Quantity) return ["quantity", String(value.ticks), value.unit.symbol];
    if (value instanceof DateTime) return ["datetime", String(value.epochMilliseconds)];
    if (value instanceof Native) {
      if (!value.traits.fromHost) return ["builtin", value.signature.name];
      throw new Failure("value", `the host's function ${value.signature.name}()`);
    }
    if (!shared.has(value as Shared)) reached.push(value as Shared);
    return [shared.numberOf(value as Shared)];
  }

  function entry(value: Shared): HeapEntry {
    meter.charge(1 + weight(value as Value));
    if (Array.isArray(value)) return { list: value.map(slot) };
    if (value instanceof SpawnHandle) held.add(value.agent);
    if (value instanceof ScriptMap && !shapes.has(value.shape)) value.keys().forEach(slot);
    if (value instanceof ScriptMap) return { keys: shapes.numberOf(value.shape), values: value.values().map(slot) };
    if (value instanceof Cell) return { cell: slot(value.value) };
    if (!(value instanceof Closure)) return { agent: agents.numberOf(value) };
    const { procedure } = value.routine;
    const { variables } = outermost(procedure);
    if (variables) assignable.set(procedure.source, variables);
    return {
      source: sourceOf(procedure),
      body: procedure.body.start,
      captures: [...procedure.captures].map(({ name }, i) => [name.start, slot(value.captures[i])]),
    };
  }

  /** Writes all that the variable reaches, so that a value that cannot be saved is blamed on it. */
  function variable(name: string, { value, type }: Cell): SavedSession["variables"][number] {
    try {
      const saved = slot(value);
      while (heap.length < reached.length) heap.push(entry(reached[heap.length]));
      return { name, type: type && savedType(type), value: saved };
    } catch (thrown) {
      if (!(thrown instanceof Failure) || thrown.code !== "value") throw thrown;
      const message = `Cannot save the variable ${cite(name)}: it holds ${thrown.message}`;
      throw new Failure("value", message, `Nothing was saved. Use ${name} = null, or have a lambda give that value`);
    }
  }

  const place = (source: Source, { start }: tree.Item) => ({ source: sources.numberOf(source), start });
  const placeOfCode = (procedure: Procedure, { start }: tree.Item) => ({ source: sourceOf(procedure), start });
  const types = [...definitions.types.toMap()];
  const declarations = [
    ...types.filter(([name, { node }]) => name === node.name.text).map(([, { source, node }]) => place(source, node)),
    ...definitions.functions.toMap().values().map(({ procedure, node }) => placeOfCode(procedure, node)),
    ...definitions.agents.toMap().values().map(({ body, node, handle, details }) => (
      { ...placeOfCode(body, node), agent: agents.numberOf(handle), details: [...details] }
    )),
    ...definitions.memories.toMap().values().map(({ source, node }) => place(source, node)),
    ...[...definitions.tests.toMap().values()].flat().map(({ procedure, node }) => placeOfCode(procedure, node)),
  ];
  const variables = Array.from(definitions.variables.toMap(), ([name, cell]) => variable(name, cell));
  const everySpawned = [...held.difference(new Set(spawned)), ...spawned];
  const savedSources = Array.from(sources.keys(), (source) => {
    const namespace = namespaces.get(source);
    return {
      name: source.name,
      text: withoutInlineKeys(source.text),
      variables: [...assignable.get(source) ?? []],
      namespace: namespace?.module || namespace?.imported.size
        ? { ...namespace, imported: [...namespace.imported] }
        : undefined,
    };
  });
  const texts = [
    ...savedSources.map(({ name, text }) => [`the code of ${name}`, text]),
    ...everySpawned.map(({ name, system }) => [`the agent ${cite(name)}`, `${name}\n${system}`]),
    ...Array.from(metadata, ([key, value]) => [`the metadata ${cite(key)}`, value]),
  ];
  // Masked, it would be restored as something that it was not.
  const [tainted] = texts.find(([, text]) => secrets.find(text)) ?? [];
  if (tainted) throw new Failure("value", `Cannot save ${tainted}: it holds the text of a secret`);
  return {
    sources: savedSources,
    agents: Array.from(
      agents.keys(),
      ({ id, name, created, state }) => ({ id, name, created: String(created), state }),
    ),
    spawned: everySpawned,
    declarations,
    imports: ifAny([...definitions.imports.toMap()]),
    modules: ifAny([...definitions.modules.toMap()]),
    renamedTypes: ifAny(types.flatMap(([name, { node }]) => name === node.name.text ? [] : [[name, node.name.text]])),
    metadata: [...metadata],
    variables,
    keys: Array.from(shapes.keys(), ({ slots }) => [...slots.keys()]),
    heap,
  };
}

function ifAny(pairs: [string, string][]): [string, string][] | undefined {
  return pairs.length > 0 ? pairs : undefined;
}

function outermost(procedure: Procedure): Procedure {
  return procedure.parent ? outermost(procedure.parent) : procedure;
}

function savedType({ name, args, optional }: tree.Type): SavedType {
  return { name: name.text, args: args.map(savedType), optional };
}
