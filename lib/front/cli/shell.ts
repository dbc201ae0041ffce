/** `symbi shell`, in a terminal or on piped input. */

import { wrapProse } from "../../base/style.ts";
import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { VERSION } from "../../project/version.ts";
import type { Presenter } from "../../session/inputs.ts";
import { Session } from "../../session/session.ts";
import type { Shell } from "../../session/shell/shell.ts";
import { providerLine } from "../terminal/banner.ts";
import type { Lines } from "../terminal/gather.ts";
import type { Output, Outputs } from "../terminal/output.ts";
import { runPipe } from "../terminal/pipe.ts";
import { finish } from "./repl.ts";

const NO_PROVIDER = "There is no model, so only commands work. /model says how to set one";

export async function shell(project: Project, outputs: Outputs): Promise<boolean> {
  if (!Deno.stdin.isTerminal()) return await readPipe(project, outputs);
  await (await import("../terminal/terminal.ts")).runTerminal(project, outputs, async (session) => {
    const shell = await session.asShell();
    return {
      greeting: await greeting(project, shell, outputs.stdout),
      get prompt(): string {
        return shell.prompt;
      },
      get ended(): boolean {
        return shell.ended;
      },
      adapt: (lines) => asInputs(lines, shell),
      complete: (text) => shell.complete(text),
      evaluate: (input, present, options) => shell.evaluate(input, fitted(present, outputs.stdout), options),
    };
  });
  return true;
}

/** A terminal would break a reply in the middle of its words. */
function fitted<T>(present: Presenter<T>, stdout: Output): Presenter<T> {
  return (result, meter) =>
    present(
      result.kind === "report" ? { ...result, value: wrapProse(result.value as string, stdout.width) } : result,
      meter,
    );
}

async function greeting(project: Project, shell: Shell, { paint }: Output): Promise<string> {
  const advice = `${await shell.load()}. Say what you want, or type /help.`;
  return `symbi shell ${VERSION}. ${paint("dim", providerLine(project) ? advice : `${advice}\n${NO_PROVIDER}`)}`;
}

async function readPipe(project: Project, outputs: Outputs): Promise<boolean> {
  const session = new Session({ project, machine: processMachine(), writeLine: outputs.stderr.writeLine });
  const shell = await session.asShell();
  const text = Deno.stdin.readable.pipeThrough(new TextDecoderStream());
  const succeeded = await runPipe(shell, text, outputs, (lines) => asInputs(lines, shell));
  return await finish(session) && succeeded;
}

/** Talk and commands become `:commands`, each of which is a whole input. Only code can go on over several lines. */
function asInputs(lines: Lines, shell: Shell): Lines {
  const translated = <T>(line: string | T) => typeof line === "string" ? shell.inputFor(line) : line;
  return {
    next: async (continuing) => continuing ? await lines.next(true) : translated(await lines.next(false)),
    peek: async () => translated(await lines.peek()),
  };
}
