/** The commands between the session and its source files. All but `:load` are loaded when they are first used. */

import { join } from "node:path";
import { clashes } from "../../analysis/clashes.ts";
import { isSourcePath } from "../../analysis/modules.ts";
import { renderDiagnostic } from "../../base/render.ts";
import { cite, counted } from "../../base/text.ts";
import { Boundary } from "../../bridge/boundary.ts";
import { namesIn } from "../../eval/namespaces.ts";
import { type Task, wait } from "../../eval/tasks/task.ts";
import { onFile } from "../../project/reading.ts";
import { parse } from "../../syntax/parse.ts";
import { evaluate, evaluateFiles } from "../evaluate.ts";
import { filesInFolder, readFile } from "../files.ts";
import { report, type Result } from "../result.ts";
import type { Workspace } from "../workspace.ts";
import type { Call, Command, Parameter } from "./command.ts";
import { unquoted } from "./session.ts";

const FILE: Parameter = {
  name: "file",
  rest: true,
  candidates: (workspace, _earlier, typed) => sourceFiles(workspace, typed),
};

export const SOURCE_COMMANDS: readonly Command[] = [
  {
    name: "load",
    parameters: [FILE],
    summary: "Run a file of the project as one input, or each file of a folder",
    replayed: true,
    run: (call, written) => load(call, unquoted(written)),
  },
  {
    name: "reload",
    summary: "Load again the loaded and imported files that have changed",
    replayed: true,
    *run({ workspace, cx }): Task<Result> {
      return yield* (yield* wait(import("../source/refresh.ts"))).refresh(workspace, cx);
    },
  },
  {
    name: "edit",
    parameters: [{ name: "name", optional: true, rest: true, candidates: editable }],
    summary: "Open a definition, a file or the last input in $EDITOR, and run what is saved",
    *run(call, name): Task<Result> {
      return yield* (yield* wait(import("./edit.ts"))).edit(call, unquoted(name));
    },
  },
  {
    name: "save",
    flag: "--force",
    parameters: [FILE],
    summary: "Write the session's definitions and variables as a source file",
    *run(call, name): Task<Result> {
      return yield* (yield* wait(import("./save.ts"))).save(call, unquoted(name));
    },
  },
];

function* load({ workspace, cx }: Call, name: string): Task<Result> {
  const boundary = new Boundary(workspace.bridge.project);
  const inFolder = filesInFolder(boundary, name);
  const programs = (inFolder ?? [name]).map((file) => parse(readFile(boundary, file)));
  // One that fails is remembered too, since it is about to be mended and reloaded.
  workspace.loaded.delete(join(name, "."));
  workspace.loaded.add(join(name, "."));
  if (!inFolder) return yield* evaluate(workspace, cx, programs[0]);
  for (const clash of clashes(programs)) workspace.runtime.print(renderDiagnostic(clash));
  yield* evaluateFiles(workspace, cx, programs);
  return report(`Loaded ${counted(programs.length, "file")} from ${cite(name)}`);
}

function sourceFiles({ bridge }: Workspace, typed: string): string[] {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  const path = new Boundary(bridge.project).admit(folder || ".", "read");
  return onFile("read", folder, () => [...Deno.readDirSync(path)])
    .filter(({ name, isDirectory }) => !/^\.|\p{Cc}/u.test(name) && (isDirectory || isSourcePath(name)))
    .map(({ name, isDirectory }) => `${folder}${name}${isDirectory ? "/" : ""}`);
}

function editable(workspace: Workspace, _earlier: readonly string[], typed: string): string[] {
  const { definitions, runtime } = workspace;
  return [
    ...namesIn(definitions).filter((name) => runtime.linker().declaredFunction(name)),
    ...definitions.agents.names(),
    ...definitions.types.names(),
    ...sourceFiles(workspace, typed),
  ];
}
