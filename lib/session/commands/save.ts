/** `:save`. No script may write a source file, but the operator may. */

import { extname, relative, resolve, sep } from "node:path";
import { isSourcePath } from "../../analysis/modules.ts";
import { Failure } from "../../base/diagnostic.ts";
import { cite, counted } from "../../base/text.ts";
import { Boundary } from "../../bridge/boundary.ts";
import { writeAtomically } from "../../bridge/writing.ts";
import type { Task } from "../../eval/tasks/task.ts";
import { entryAt, onFile } from "../../project/reading.ts";
import { report, type Result } from "../result.ts";
import { sessionAsSource } from "../source/session_source.ts";
import { confirmed } from "./asking.ts";
import type { Call } from "./command.ts";

export function* save({ workspace, cx, flagged }: Call, given: string): Task<Result> {
  const { bridge } = workspace;
  const name = extname(given) || given.endsWith("/") ? given : `${given}.symbi`;
  const refuse = (reason: string, hint?: string) =>
    new Failure("file", `Cannot save to ${cite(name)}: ${reason}`, hint);
  const boundary = new Boundary(bridge.project);
  const real = boundary.admit(name, "read");
  if (!isSourcePath(real)) throw refuse("it is no .symbi or .dsl file");
  if ([resolve(boundary.root, name), real].flatMap((each) => boundary.rulesAt(each)).some(({ governs }) => !governs)) {
    throw refuse("that folder belongs to another program");
  }
  const path = relative(boundary.root, real).replaceAll(sep, "/");
  if (workspace.definitions.modules.get(path)) throw refuse("the session imports it", "Choose another name");

  const { text, count, omitted } = sessionAsSource(workspace, cx, path);
  if (count === 0) throw refuse("the session has nothing to save", omitted.join("\n") || undefined);
  if (entryAt(real) && !flagged) {
    const answer = yield* confirmed(cx, `${cite(name)} exists`, "Replace it?");
    if (answer === undefined) throw refuse("it exists", `To replace it, use :save --force ${given}`);
    if (!answer) return report("Nothing was saved");
  }
  onFile("save to", name, () => writeAtomically(real, text));
  return report(`Saved ${counted(count, "definition")} to ${cite(name)}`, ...omitted);
}
