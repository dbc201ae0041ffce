/** The REPL in a terminal. */

import type { Failure } from "../../base/diagnostic.ts";
import { renderDiagnostic, renderFailure } from "../../base/render.ts";
import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { VERSION } from "../../project/version.ts";
import type { Completions } from "../../session/complete.ts";
import type { Presenter } from "../../session/inputs.ts";
import { showResult } from "../../session/result.ts";
import { type Evaluator, Session } from "../../session/session.ts";
import { providerLine } from "./banner.ts";
import { Editor } from "./editor.ts";
import { gather, type Lines } from "./gather.ts";
import { History } from "./history.ts";
import { Inbox } from "./inbox.ts";
import { AnswerReader, attend } from "./interaction.ts";
import type { Outputs } from "./output.ts";
import { isTabular, showTable } from "./records.ts";
import { StatusLine } from "./status.ts";
import { Stdin } from "./stdin.ts";

const CTRL_C = "\x03";

/** Roughly how many characters of a value are shown. `print` shows all. */
const VALUE_BUDGET = 1500;

/** A prompt that is not the REPL's. */
export interface Front extends Evaluator {
  readonly greeting: string;
  readonly prompt: string;
  complete(text: string): Completions;
  adapt(lines: Lines): Lines;
}

export async function runTerminal(
  project: Project,
  { stdout, stderr }: Outputs,
  open?: (session: Session) => Promise<Front>,
): Promise<void> {
  Deno.stdin.setRaw(true);
  const stdin = new Stdin();
  await stdin.startNow();
  const inbox = new Inbox();
  const status = new StatusLine(stderr);
  const answers = new AnswerReader((text) => stderr.write(text));
  const user = attend(status, stderr.stream.isTerminal() ? answers.read : undefined);
  const editor = new Editor({
    inbox,
    history: new History(
      project,
      (text) => session.mask(text),
      (warning) => stderr.writeLine(renderDiagnostic(warning, stderr.paint)),
    ),
    paint: stdout.paint,
    complete: (text) => (front ?? session).complete(text),
    prompt: () => front?.prompt,
  });
  const session: Session = new Session({
    project,
    machine: processMachine(stdin.poll),
    writeLine: (line) => editor.interject(() => status.writeLine(line)),
  });
  const present: Presenter<string> = (result, cx) =>
    isTabular(result.value)
      ? showTable(result.value, cx, stdout.width, stdout.paint)
      : showResult(result, cx, { paint: stdout.paint, budget: VALUE_BUDGET });

  let running: AbortController | undefined;
  stdin.listen((keys) => {
    // The terminal has gone when its input ends, and nobody is left to stop what runs.
    if (keys === null || keys.includes(CTRL_C)) {
      inbox.clear();
      running?.abort();
      if (!running) inbox.add(keys && CTRL_C);
    }
    inbox.add(keys && answers.take(keys.slice(keys.lastIndexOf(CTRL_C) + 1).replace(/\r\n?/g, "\n")));
  });

  const front: Front | undefined = await open?.(session);
  stdout.writeLine(
    front?.greeting ?? `symbi ${VERSION}. ${stdout.paint("dim", "Type :help for help, and :quit to leave.")}`,
  );
  const provider = providerLine(project);
  if (provider) stdout.writeLine(stdout.paint("dim", provider));
  try {
    for await (const input of gather(front?.adapt(editor) ?? editor)) {
      running = new AbortController();
      const shown = await (front ?? session as Evaluator).evaluate(input, present, { signal: running.signal, user })
        .catch((failure: Failure) => stderr.writeLine(renderFailure(failure, stderr.paint)));
      running = undefined;
      if (shown) stdout.writeLine(shown);
      if (session.ended) break;
    }
    running = new AbortController();
    await session.close({ signal: running.signal, user });
  } finally {
    if (Deno.stdin.isTerminal()) Deno.stdin.setRaw(false);
  }
}
