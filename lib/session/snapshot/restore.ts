/** A saved session's definitions. Its code is parsed and declared as if typed today, but none of it runs. */

import type { Namespace, Procedure } from "../../analysis/bindings.ts";
import type { Resolution } from "../../analysis/resolution.ts";
import { resolve } from "../../analysis/resolve.ts";
import { throwIfAny } from "../../base/diagnostic.ts";
import { Source } from "../../base/source.ts";
import type { RunContext } from "../../eval/context.ts";
import { Cell, emptyDefinitions } from "../../eval/definitions.ts";
import { Table } from "../../eval/table.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { AgentHandle, DateTime } from "../../eval/values.ts";
import { runOf } from "../../runtime/run.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { parse } from "../../syntax/parse.ts";
import * as tree from "../../syntax/tree.ts";
import { declare, type Declared, extended, type FileSetting, PROMPT, settingOf } from "../declare.ts";
import { migrateSnapshot } from "../migrations/snapshot1.ts";
import type { Workspace } from "../workspace.ts";
import { deserialise, type SavedSession, type SavedType } from "./format.ts";
import { found, Heap } from "./heap.ts";

interface Unit {
  readonly file: FileSetting;
  readonly resolution: Resolution;
  /** By where they start. */
  readonly declarations: ReadonlyMap<number, tree.Item>;
  /** By where their bodies start. */
  readonly procedures: ReadonlyMap<number, Procedure>;
}

/**
 * Replaces the session, or fails and changes nothing. Whatever was saved under the present limits fits them here: the
 * session that is replaced does not count, nor does the time, which the file's size bounds. Gives what was saved.
 */
export function* restore(
  workspace: Workspace,
  cx: RunContext,
  text: string,
  withSecrets: (saved: SavedSession) => SavedSession = (saved) => saved,
): Task<SavedSession> {
  using _replacing = runOf(cx).budget.replacing();
  cx.reserve(text.length);
  const { version, session } = deserialise(text);
  const saved = version === 1 ? migrateSnapshot(session) : withSecrets(session);
  yield* workspace.replace(cx, rebuild(saved, workspace.runtime, cx), "a snapshot was restored", saved.spawned);
  return saved;
}

/** Changes nothing in the session. */
function rebuild(saved: SavedSession, runtime: Runtime, cx: RunContext): Declared {
  const units = saved.sources.map(({ name, text, variables, namespace }) => {
    cx.aside().charge(text.length);
    const own = name === PROMPT ? undefined : { ...namespace, imported: new Map(namespace?.imported) };
    return readUnit(new Source(name, text), new Set(variables), own);
  });
  const agents = saved.agents.map(({ id, name, created, state }) =>
    new AgentHandle(id, name, new DateTime(Date.parse(created)), state)
  );

  let definitions = emptyDefinitions();
  for (const { source, start, agent, details } of saved.declarations) {
    const { file, resolution, declarations } = found(units[source], "a source");
    const { config: { allowedCapabilities, waived }, switches: { allowUnenforced } } = runtime.bridge.project;
    const registry = {
      allowedCapabilities,
      allowUnenforced,
      waived,
      newAgent: () => found(agents[agent ?? -1], "an agent"),
    };
    const staged = declare(
      file,
      resolution,
      { definitions, metadata: new Map(details) },
      registry,
      found(declarations.get(start), "a declaration"),
    );
    for (const { message } of agent === undefined ? [] : staged.warnings) cx.warn(message);
    definitions = extended(definitions, staged.changes);
  }

  const cells = new Map(saved.variables.map(({ name }) => [name, new Cell(undefined)]));
  const { types } = definitions;
  definitions = {
    ...definitions,
    types: types.with(new Map(saved.renamedTypes?.map(([local, name]) => [local, types.get(name)]))),
    variables: new Table(cells),
    imports: new Table(new Map(saved.imports)),
    modules: new Table(new Map(saved.modules)),
  };
  const heap = new Heap(saved, cx.aside(), {
    agents,
    linker: runtime.linker(definitions),
    procedure: (source, body) => units[source]?.procedures.get(body),
  });
  for (const { name, type, value } of saved.variables) {
    Object.assign(cells.get(name)!, { value: heap.variable(value), type: type && annotation(type) });
  }
  return { definitions, metadata: new Map(saved.metadata) };
}

function readUnit(source: Source, variables: ReadonlySet<string>, namespace?: Namespace): Unit {
  const program = parse(source);
  throwIfAny(program.diagnostics);
  const resolution = resolve(program, (name) => variables.has(name), namespace);
  throwIfAny(resolution.diagnostics);
  const procedures = [...resolution.procedures.values(), ...resolution.script.children.values()];
  for (const { children } of procedures) for (const child of children.values()) procedures.push(child);
  const innerBlocks = program.items.flatMap((item) =>
    item.kind === "agent" ? item.members.filter((member) => member.kind === "section") : []
  );
  return {
    file: settingOf(program),
    resolution,
    declarations: new Map(
      [...program.items.filter(tree.isDeclaration), ...innerBlocks].map((item) => [item.start, item]),
    ),
    procedures: new Map(procedures.map((procedure) => [procedure.body.start, procedure])),
  };
}

function annotation({ name, args, optional }: SavedType): tree.Type {
  const nowhere = { start: 0, end: 0 };
  return {
    kind: "type",
    name: { kind: "name", text: name, ...nowhere },
    args: args.map(annotation),
    optional,
    ...nowhere,
  };
}
