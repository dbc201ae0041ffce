/** `symbi runs export`. */

import { Buffer } from "node:buffer";
import { Failure } from "../../base/diagnostic.ts";
import { cite } from "../../base/text.ts";
import { type Runs, shortId } from "../../bridge/store/store.ts";
import { createPrivately } from "../../bridge/writing.ts";
import type { Project } from "../../project/project.ts";
import { entryAt, onFile } from "../../project/reading.ts";
import { findRun } from "../../session/stored/by_hand.ts";
import { recordingOf } from "../../session/stored/export.ts";
import type { Output } from "../terminal/output.ts";

export async function exportRun(
  project: Project,
  runs: Runs,
  [prefix, file]: readonly string[],
  stdout: Output,
): Promise<void> {
  const run = await findRun(runs, prefix);
  const text = await recordingOf(project, runs, run);
  onFile("export to", file, () => {
    if (entryAt(file)) throw new Failure("file", `Cannot export to ${cite(file)}: it exists`, "Choose another name");
    createPrivately(file, Buffer.from(text)).close();
  });
  stdout.writeLine(`Exported the run ${shortId(run.id)} to ${cite(file)}, for symbi replay`);
}
