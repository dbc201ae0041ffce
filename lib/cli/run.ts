import process from "node:process";
import { processMachine } from "../bridge/machine.ts";
import { writeJson } from "../eval/json_write.ts";
import type { Project } from "../project/project.ts";
import { readSource } from "../project/reading.ts";
import { type Presenter, Session } from "../session/session.ts";
import { printableJson } from "../syntax/text.ts";
import { attend, type ReadAnswer } from "../terminal/attendant.ts";
import type { Outputs } from "../terminal/output.ts";
import { StatusLine } from "../terminal/status.ts";

const asJson: Presenter<string | undefined> = ({ kind, value }, cx) =>
  kind === "value" && value !== null ? printableJson(writeJson(value, cx)) : undefined;

/** The terminal does the editing here, and Ctrl-C ends the process. */
const readLine: ReadAnswer = async (signal) => {
  const { createInterface } = await import("node:readline/promises");
  const lines = createInterface({ input: process.stdin, terminal: false });
  const ended = new Promise<undefined>((resolve) => lines.once("close", () => resolve(undefined)));
  return await Promise.race([lines.question("", { signal }).catch(() => undefined), ended]).finally(() =>
    lines.close()
  );
};

export async function run(project: Project, file: string, { stdout, stderr }: Outputs): Promise<void> {
  const status = new StatusLine(stderr);
  const attendant = attend(status, Deno.stdin.isTerminal() && stderr.stream.isTerminal() ? readLine : undefined);
  const session = new Session({ project, machine: processMachine(), writeLine: status.writeLine });
  try {
    const json = await session.evaluate(readSource(file), asJson, { attendant });
    if (json !== undefined) stdout.writeLine(json);
  } finally {
    await session.close({ attendant });
  }
}
