/** `:edit`. What is saved becomes the next input, so the history and a recording have it like any other. */

import { join } from "node:path";
import { isSourcePath } from "../../analysis/modules.ts";
import { Failure } from "../../base/diagnostic.ts";
import { suggest } from "../../base/suggest.ts";
import { cite } from "../../base/text.ts";
import { Boundary } from "../../bridge/boundary.ts";
import type { Prompt } from "../../eval/context.ts";
import { namesIn } from "../../eval/namespaces.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { entryAt } from "../../project/reading.ts";
import { PROMPT } from "../declare.ts";
import { readFile } from "../files.ts";
import { NOTHING, report, type Result } from "../result.ts";
import { declarationOf, standaloneTextOf } from "../source/definitions.ts";
import { awaitUser } from "./asking.ts";
import type { Call } from "./command.ts";

const UNCHANGED = report("Nothing was changed");

export function* edit(call: Call, name: string): Task<Result> {
  const { workspace, cx } = call;
  const prompt = cx.run.user?.prompt;
  if (!prompt) throw new Failure("command", ":edit needs a terminal", "Edit the file yourself, and then use :reload");
  if (name === "") return yield* editText(call, prompt, workspace.lastCode);
  if (isSourcePath(name)) return yield* editFile(call, prompt, name, 1);

  const declared = declarationOf(cx.linker, name);
  if (!declared) {
    const { definitions } = cx;
    const names = [...namesIn(definitions), ...definitions.agents.names(), ...definitions.types.names()];
    const hint = suggest(name, names.filter((each) => declarationOf(cx.linker, each))) ??
      "Give the name of a function, behavior, agent or type, or of a .symbi file";
    throw new Failure("command", `There is no definition of ${cite(name)} to edit`, hint);
  }
  const { source, node } = declared;
  // What a snapshot brought may name a file that has nothing to do with it any more.
  return source.name !== PROMPT && isLoaded(call, source.name)
    ? yield* editFile(call, prompt, source.name, source.position(node.start).line)
    : yield* editText(call, prompt, standaloneTextOf(declared));
}

function isLoaded({ workspace: { files, definitions } }: Call, name: string): boolean {
  return files.keys().some((each) => join(each) === join(name)) || definitions.modules.get(join(name)) !== undefined;
}

function* editText({ cx }: Call, prompt: Prompt, text: string): Task<Result> {
  const saved = (yield* awaitUser(cx, () => prompt.editText(text))).trim();
  if (saved === "" || saved === text.trim()) return UNCHANGED;
  prompt.enter(saved);
  return NOTHING;
}

function* editFile(call: Call, prompt: Prompt, name: string, line: number): Task<Result> {
  const boundary = new Boundary(call.workspace.bridge.project);
  const path = boundary.admit(name, "read");
  const read = () => entryAt(path) && readFile(boundary, name).text;
  const before = read();
  yield* awaitUser(call.cx, () => prompt.editFile(path, line));
  if (read() === before) return UNCHANGED;
  prompt.enter(isLoaded(call, name) ? ":reload" : `:load ${name}`);
  return NOTHING;
}
