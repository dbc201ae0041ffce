import { processMachine } from "../bridge/machine.ts";
import { writeJson } from "../eval/json_write.ts";
import type { Project } from "../project/project.ts";
import { readSource } from "../project/reading.ts";
import { type Presenter, Session } from "../session/session.ts";
import { printableJson } from "../syntax/text.ts";
import type { Outputs } from "../terminal/output.ts";
import { ProgressLine } from "../terminal/progress.ts";

const asJson: Presenter<string | undefined> = ({ kind, value }, cx) =>
  kind === "value" && value !== null ? printableJson(writeJson(value, cx)) : undefined;

export async function run(project: Project, file: string, { stdout, stderr }: Outputs): Promise<boolean> {
  const progress = new ProgressLine(stderr);
  const session = new Session({ project, machine: processMachine(), writeLine: progress.writeLine });
  try {
    const json = await session.evaluate(readSource(file), asJson, { onProgress: progress.update });
    if (json !== undefined) stdout.writeLine(json);
    return true;
  } finally {
    await session.close();
  }
}
