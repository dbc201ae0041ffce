import { processMachine } from "../../bridge/machine.ts";
import type { Project } from "../../project/project.ts";
import { Session } from "../../session/session.ts";
import { Server } from "../rpc/server.ts";
import type { Outputs } from "../terminal/output.ts";
import { runPipe } from "../terminal/pipe.ts";
import { Stdin } from "../terminal/stdin.ts";

export async function repl(project: Project, stdio: boolean, outputs: Outputs): Promise<boolean> {
  if (stdio) await serve(project, outputs);
  else if (Deno.stdin.isTerminal()) await (await import("../terminal/terminal.ts")).runTerminal(project, outputs);
  else return await readPipe(project, outputs);
  return true;
}

async function serve(project: Project, { stdout, stderr }: Outputs): Promise<void> {
  const stdin = new Stdin();
  const session = new Session({ project, machine: processMachine(stdin.poll), writeLine: stderr.writeLine });
  const server = new Server(session, stdout.writeLine);
  stdin.listen(server.receive);
  await server.done;
  await session.linger();
  await session.close();
}

async function readPipe(project: Project, outputs: Outputs): Promise<boolean> {
  const session = new Session({ project, machine: processMachine(), writeLine: outputs.stderr.writeLine });
  const succeeded = await runPipe(session, Deno.stdin.readable.pipeThrough(new TextDecoderStream()), outputs);
  await session.close();
  return succeeded;
}
