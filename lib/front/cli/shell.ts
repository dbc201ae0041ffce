/** `symbi shell`, in a terminal or on piped input. */

import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { VERSION } from "../../project/version.ts";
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
  const [{ Terminal }, { shellMode }] = await Promise.all([
    import("../terminal/terminal.ts"),
    import("../terminal/shell_mode.ts"),
  ]);
  await using terminal = await Terminal.open(project, outputs);
  const shell = await terminal.session.asShell();
  outputs.stdout.writeLine(await greeting(project, shell, outputs.stdout));
  await terminal.run(shellMode(terminal.session, shell, outputs.stdout));
  return true;
}

async function greeting(project: Project, shell: Shell, { paint }: Output): Promise<string> {
  const advice = `${await shell.load()}. Say what you want, or type /help.`;
  return `symbi shell ${VERSION}. ${paint("dim", `${advice}\n${providerLine(project) ?? NO_PROVIDER}`)}`;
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
