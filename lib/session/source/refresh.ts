/** `:reload`. A file that has not changed is not run again, since its statements may have effects. */

import { join } from "node:path";
import { throwIfAny } from "../../base/diagnostic.ts";
import type { Source } from "../../base/source.ts";
import { cite, listed } from "../../base/text.ts";
import { readBlocks } from "../../analysis/blocks.ts";
import { Boundary } from "../../bridge/boundary.ts";
import type { RunContext } from "../../eval/context.ts";
import { importedTexts, keyIn } from "../../eval/namespaces.ts";
import type { Table } from "../../eval/table.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { entryAt } from "../../project/reading.ts";
import { parse } from "../../syntax/parse.ts";
import { evaluateFiles, evaluateModule } from "../evaluate.ts";
import { filesInFolder, readFile } from "../files.ts";
import { Importer } from "../imports.ts";
import { report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";

interface Changes {
  /** For each file or folder that was loaded, and in which something has changed. */
  readonly loads: readonly { readonly files: readonly string[]; readonly changed: readonly string[] }[];
  readonly modules: readonly string[];
  readonly texts: readonly string[];
  readonly gone: readonly string[];
}

export function* refresh(workspace: Workspace, cx: RunContext): Task<Result> {
  const boundary = new Boundary(workspace.bridge.project);
  const importer = yield* Importer.of(workspace.bridge);
  // A replay has today's files from its start, and would find no change.
  const { loads, modules, texts, gone } = cx.step({ effect: "reload" }, () => changesTo(workspace, boundary, importer));
  const names = [...new Set([...texts, ...modules, ...loads.flatMap(({ changed }) => changed)])];
  if (names.length + gone.length === 0) return report("No file that was loaded or imported has changed");

  // Nothing is changed until all can be read.
  const parsed = loads.map(({ files, changed }) => {
    const all = files.map((name) => parse(readFile(boundary, name)));
    return { all, changed: all.filter(({ source }) => changed.includes(source.name)) };
  });
  throwIfAny(parsed.flatMap(({ changed }) => changed).flatMap(({ diagnostics }) => diagnostics));
  for (const path of modules) importer.planModule(path);

  const earlier = [...workspace.files.values(), ...workspace.modules.values()];
  for (const path of texts) workspace.define(keyIn(path, ""), importer.readText(path).text);
  for (const { all, changed } of parsed) yield* evaluateFiles(workspace, cx, all, { only: changed });
  for (const path of modules) yield* evaluateModule(workspace, cx, importer, path);

  const isOutdated = ({ name }: Source) => [...names, ...gone].includes(join(name));
  for (const source of earlier.filter(isOutdated)) {
    if (gone.includes(join(source.name))) workspace.files.delete(source.name);
  }
  const current = new Set([...workspace.files.values(), ...workspace.modules.values()]);
  const dropped = yield* forget(workspace, earlier.filter((source) => isOutdated(source) && !current.has(source)));
  return report(
    ...names.length > 0 ? [`Reloaded ${listed(names.map(cite), "and")}`] : [],
    ...gone.map((name) => `${cite(name)} is gone`),
    ...dropped.length > 0 ? [`No longer declared: ${dropped.join(", ")}`] : [],
  );
}

function changesTo(workspace: Workspace, boundary: Boundary, importer: Importer): Changes {
  const { definitions } = workspace;
  const exists = (name: string) => entryAt(boundary.admit(name, "read")) !== undefined;
  const loaded = new Map(workspace.files.values().map(({ name, text }) => [join(name), text]));
  const seen = new Set<string>();
  const loads = [...workspace.loaded].filter(exists).flatMap((name) => {
    const files = filesInFolder(boundary, name) ?? [name];
    const changed = files.filter((file) => !seen.has(file) && readFile(boundary, file).text !== loaded.get(file));
    for (const file of files) seen.add(file);
    return changed.length > 0 ? { files, changed } : [];
  });
  return {
    loads,
    modules: [...definitions.modules.toMap()]
      .filter(([path, digest]) => exists(path) && importer.planModule(path).digest !== digest).map(([path]) => path),
    texts: importedTexts(definitions)
      .filter((path) =>
        exists(path) && importer.readText(path).text !== definitions.variables.get(keyIn(path, ""))!.value
      ),
    gone: [...loaded.keys()].filter((name) => !exists(name)),
  };
}

/** Drops what the session still has from the earlier text of some files, and gives its names. Variables stay. */
function* forget(workspace: Workspace, outdated: readonly Source[]): Task<string[]> {
  const { runtime, definitions, webhooks } = workspace;
  const dropped: string[] = [];
  function without<T>(table: Table<T>, sourceOf: (entry: T) => Source | undefined, names = dropped): Table<T> {
    const keys = [...table.toMap()].filter(([, entry]) => outdated.includes(sourceOf(entry)!)).map(([key]) => key);
    names.push(...keys);
    return table.with(new Map(keys.map((key) => [key, undefined])));
  }
  runtime.definitions = {
    ...definitions,
    functions: without(definitions.functions, ({ procedure }) => procedure.source),
    types: without(definitions.types, ({ source }) => source),
    agents: without(definitions.agents, ({ source }) => source),
    memories: without(definitions.memories, ({ source }) => source),
    tests: without(definitions.tests, ([test]) => test?.procedure.source, []),
  };
  if (!webhooks) return dropped;

  const hooksIn = (sources: Iterable<Source>) =>
    new Set([...sources].flatMap((source) => readBlocks(parse(source).items, source).webhooks).map(({ name }) => name));
  const stale = hooksIn(outdated).difference(hooksIn(workspace.files.values()));
  for (const hook of [...webhooks.hooks.values()].filter(({ name }) => stale.has(name))) {
    yield* wait(webhooks.remove(hook));
  }
  return [...dropped, ...stale];
}
